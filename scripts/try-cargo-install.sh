#!/bin/bash
# Shows that `cargo install`, from git and from a checkout, gives a tool that works outside the checkout.
# It installs unoptimised. Usage, from the project's root: try-cargo-install.sh
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR=$PWD/target/try-install

cargo install --quiet --locked --profile plain --git "file://$PWD" --rev "$(git rev-parse HEAD)" --root "$work/from-git" gridlens-cli
cargo install --quiet --locked --profile plain --path crates/cli --root "$work/from-path"

for origin in from-git from-path; do
    cd "$work/$origin"
    bin/gridlens sample sample
    bin/gridlens codec encode sample/codec/frames -o archive
    bin/gridlens inspect archive
done
