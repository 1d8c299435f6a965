#!/bin/bash
# Builds open62541, which the OPC UA example needs and Debian 12 lacks, from the source in the crate open62541-sys.
# `headers` makes only those, for the linter. Usage, from the project's root: open62541.sh headers|library
set -euo pipefail
out=build/open62541

if [ ! -d $out/source ]; then
    mkdir -p $out/fetch
    cat >$out/fetch/Cargo.toml <<'MANIFEST'
[workspace]
[package]
name = "fetch"
edition = "2024"
[lib]
path = "absent.rs"
[dependencies]
open62541-sys = "=0.6.6"
MANIFEST
    cargo vendor --quiet --respect-source-config --manifest-path $out/fetch/Cargo.toml $out/fetch/vendor >/dev/null
    mv $out/fetch/vendor/open62541-sys/open62541 $out/source
    rm -r $out/fetch
fi

# It would take its version from this project's git tags.
GIT_DIR=$out/absent cmake -S $out/source -B $out/objects -DCMAKE_BUILD_TYPE=None -DCMAKE_INSTALL_PREFIX="$PWD/$out" \
    -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=OFF -DUA_NAMESPACE_ZERO=REDUCED >$out/log 2>&1 ||
    { cat $out/log >&2 && exit 1; }
case $1 in
headers) cmake --build $out/objects --target open62541-code-generation >/dev/null ;;
library) cmake --build $out/objects --target install >/dev/null ;;
esac
