#!/bin/bash
# A vendor's way in: install, or unpack the tarball, then build the conformance program outside the checkout.
set -euo pipefail
project=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

make --silent --assume-old=stage install dist DESTDIR="$work/root" PREFIX=/opt/gridlens
cd "$work"
prefix=$work/root/opt/gridlens
suite=$prefix/share/gridlens/conformance
"$prefix/bin/gridlens" --version

# shellcheck disable=SC2046 # pkg-config prints several words
cc -std=c99 "$suite"/*.c $(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs gridlens) -o conformance
LD_LIBRARY_PATH=$prefix/lib ./conformance "$suite/golden"

tar -xzf "$project/build/dist/"gridlens-*.tar.gz
unpacked=$(echo "$work"/gridlens-*)
ls "$unpacked"/share/doc/gridlens/licences/ndarray-*/LICENSE-MIT >/dev/null
cmake -S "$project/tests/install" -B cmake -DCMAKE_PREFIX_PATH="$unpacked" >/dev/null
cmake --build cmake >/dev/null
cmake/with_shared "$suite/golden"
rm -r "$unpacked"
cmake/with_static "$suite/golden"
