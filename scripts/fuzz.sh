#!/bin/bash
# Fuzzes each target for SECONDS, from stored files. A panic, a run of 30 s or an allocation of 1 GB fails it.
# Usage, from the project's root: fuzz.sh SECONDS [TARGET...]
set -euo pipefail
seconds=$1
shift

command -v cargo-fuzz >/dev/null || cargo install --locked cargo-fuzz
# shellcheck disable=SC2046 # target names hold no spaces
[ $# -gt 0 ] || set -- $(cargo fuzz list)
for target; do
    mkdir -p "fuzz/corpus/$target"
    # Models would only slow the table reader down, and a short table reaches nearly all of it. Its notes on
    # stderr would flood the log.
    seeds=(tests/golden --)
    [ "$target" != diagnosis_import ] || seeds=(tests/golden/diagnosis/peers -- -max_len=20000)
    [ "$target" != table ] || seeds=(fuzz/seeds -- -max_len=2048 -close_fd_mask=2)
    # What is fuzzed is safe Rust, so a sanitizer would only slow it down.
    cargo fuzz run --sanitizer none --features table "$target" "fuzz/corpus/$target" "${seeds[@]}" \
        -max_total_time="$seconds" -timeout=30 -malloc_limit_mb=1024 -print_final_stats=1
done
