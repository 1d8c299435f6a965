#!/bin/bash
# Runs clang-tidy on all C and C++ that builds on Linux. Usage, from the project's root: tidy.sh
set -euo pipefail
out=build/lint
mkdir -p $out
folders=(benches bindings examples tests)
flags=(-I. -Iinclude -Ibindings/cpp -isystem "$(pkg-config --variable=includedir libmodbus)/modbus")
scripts/open62541.sh headers
for folder in source/include source/plugins/include objects/src_generated; do
    flags+=(-isystem "build/open62541/$folder")
done

# The warnings that it counts are those of the system's headers.
tidy() { clang-tidy --quiet "$@" "${flags[@]}" 2>&1 | sed '/^[0-9]* warnings\? generated\.$/d'; }

status=0
mapfile -t sources < <(find "${folders[@]}" -name '*.c')
tidy "${sources[@]}" -- -std=c99 || status=1

# The standard library costs four seconds for each C++ unit, so the files are joined into two. The path-sensitive
# analyzer does not follow them there: valgrind covers the binding instead.
printf '#include "%s"\n' tests/cpp/*.cpp >$out/tests.cpp

# Each program has its own `main`, so it gets a namespace, and its headers are included before any namespace opens.
mapfile -t programs < <(find "${folders[@]}" -name '*.cpp' -not -path 'tests/cpp/*')
{
    for program in "${programs[@]}"; do
        sed -n -e '/^#include </p' -e "s|^#include \"|&$(dirname "$program")/|p" "$program"
    done
    for number in "${!programs[@]}"; do
        printf 'namespace program_%s {\n#include "%s"\n}\n' "$number" "${programs[number]}"
    done
} >$out/programs.cpp
tidy $out/tests.cpp $out/programs.cpp -- -std=c++17 || status=1
exit $status
