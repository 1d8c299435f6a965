#!/bin/bash
# Every linter, on all code. C and C++ are built with -Wall -Wextra -Werror by the tests. Usage, from the root: lint.sh
set -euo pipefail

venv=build/lint-venv
if [ ! -x $venv/bin/mypy ]; then
    python3 -m venv $venv
    $venv/bin/pip install --quiet 'mypy==2.5.*' 'numpy==2.4.*' 'ruff==0.17.*'
fi

set -x
cargo fmt --check --all
cargo fmt --check --manifest-path fuzz/Cargo.toml
cargo clippy --locked --all-targets --all-features -- -D warnings
# Nothing is linked, so libFuzzer itself need not be built.
CUSTOM_LIBFUZZER_PATH=build/libfuzzer.a cargo clippy --locked --manifest-path fuzz/Cargo.toml --all-features \
    --target-dir target -- -D warnings
python3 scripts/floors.py

$venv/bin/ruff check .
$venv/bin/ruff format --check --exclude '*.md' .
$venv/bin/mypy benches packaging scripts

git ls-files -z '*.sh' .ci/run | xargs -0 shellcheck

test -z "$(gofmt -l bindings examples tests benches | tee /dev/stderr)"
mkdir -p build/lint
sed "s|^prefix=.*|prefix=$PWD|" packaging/gridlens.pc.in >build/lint/gridlens.pc
for module in $(git ls-files '*go.mod'); do
    (cd "$(dirname "$module")" && PKG_CONFIG_PATH=$OLDPWD/build/lint go vet ./...)
done
