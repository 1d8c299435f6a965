#!/bin/bash
# Shows that `cargo install --git` and the packaged crate each give a working tool outside the checkout.
# It installs what is committed, unoptimised. Usage, from the project's root: try-cargo-install.sh
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR=$PWD/target/try-install

cargo install --quiet --locked --profile plain --git "file://$PWD" --rev "$(git rev-parse HEAD)" --root "$work/from-git" gridlens
cargo package --quiet --locked --no-verify
tar -xzf "$CARGO_TARGET_DIR"/package/gridlens-*.crate -C "$work"
cargo install --quiet --locked --profile plain --path "$work"/gridlens-* --root "$work/from-crate"

for origin in from-git from-crate; do
    cd "$work/$origin"
    bin/gridlens sample sample
    bin/gridlens codec encode sample/codec/frames -o archive
    bin/gridlens inspect archive
done
