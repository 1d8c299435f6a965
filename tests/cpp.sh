#!/bin/sh
# Tests the C++ binding as it is installed: its own tests under valgrind, its coverage of the header, and the examples.
# Usage, from the project's root: cpp.sh STAGE SAMPLE_FOLDER
set -eu
stage=$(realpath "$1") sample=$2 out=build/tests/cpp
mkdir -p $out

with_gridlens() { "$@" -I"$stage/include" -L"$stage/lib" -Wl,-rpath,"$stage/lib" -lgridlens -pthread; }

# Without optimisation, so that it is quick and every call stays in the binary.
compile() {
    with_gridlens "${CXX:-c++}" -std=c++17 -O0 -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion \
        -Wold-style-cast -Werror "$@"
}

# As one unit, the tests compile in a third of the time.
printf '#include "%s"\n' tests/cpp/*.cpp | compile -x c++ - -o $out/tests
# The synonym leaves the tests' own operator new, which counts allocations, in place.
valgrind --quiet --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite --error-exitcode=1 \
    --soname-synonyms=somalloc=nouserintercepts $out/tests

# An inline function is in the binary only if a test uses it, and the tests make no call to C themselves.
grep -v '^ *//' "$stage/include/gridlens.h" | grep -o 'gridlens_[a-z0-9_]*(' | tr -d '(' | sort -u >$out/exported
nm --undefined-only $out/tests | grep -o 'gridlens_[a-z0-9_]*' | sort -u >$out/called
if ! diff $out/exported $out/called; then
    echo "The C++ binding, or its tests, never call these exports." >&2
    exit 1
fi
echo "cpp: the tests reach all $(wc -l <$out/exported) exports through the binding"

compile tests/abi/memory/binding.cpp -o $out/memory
$out/memory

# Each example must print what its twin in C does.
for source in examples/cpp/*.cpp; do
    job=$(basename "$source" .cpp)
    compile "$source" -o "$out/$job"
    with_gridlens "${CC:-cc}" "examples/c/$job.c" -o "$out/$job-c" -lm
    "$out/$job" "$sample" >"$out/$job.txt"
    "$out/$job-c" "$sample" >"$out/$job-c.txt"
    diff "$out/$job-c.txt" "$out/$job.txt"
    echo "cpp: $source prints what examples/c/$job.c does"
done

compile tests/languages/numbers.cpp -o $out/numbers-cpp
tests/languages/compare.sh $out/numbers-cpp
