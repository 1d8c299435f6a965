#!/bin/bash
# The examples of the first release compile and run, unchanged, against today's library and bindings.
# They come from git, so a checkout without that commit skips this.
# Usage, from the project's root: released.sh STAGE SAMPLE_FOLDER
set -euo pipefail
stage=$1 sample=$2
release=e9d7745
jobs=(fhmm iforest profile diagnosis codec)

if ! git cat-file -e "$release:examples" 2>/dev/null; then
    echo "skipped: the released examples, because commit $release is not in this checkout"
    exit 0
fi
. tests/go-environment.sh
root=$PWD work=$PWD/build/tests/released
rm -rf "$work"
mkdir -p "$work"
git archive $release examples include | tar -x -C "$work"
# The Go examples find the binding by a relative path.
ln -s "$root/bindings" "$work/bindings"
cd "$work"
# Four programs fit the home with default options. Under four days, that trains no networks and takes a moment.
cp -R "$sample" sample && sample=$work/sample
sed -i '5001,$d' sample/fhmm/train.csv
cmp include/gridlens.h "$root/tests/golden/abi/gridlens-1.0.0.h"

link=(-L"$stage/lib" -lgridlens -lm -pthread)
mkdir go
(cd examples/go && go build -o "$work/go/" "${jobs[@]/#/./}" && go test -count=1 ./service)

for job in "${jobs[@]}"; do
    "${CC:-cc}" -std=c99 -I"$stage/include" "examples/c/$job.c" "${link[@]}" -o "$job-c"
    # With the old header, this is the program that a vendor built then and has not rebuilt since.
    "${CC:-cc}" -std=c99 -Iinclude "examples/c/$job.c" "${link[@]}" -o "$job-old"
    "${CXX:-c++}" -std=c++17 -I"$stage/include" "examples/cpp/$job.cpp" "${link[@]}" -o "$job-cpp"
    for program in "$job-c" "$job-old" "$job-cpp" "go/$job"; do
        "./$program" "$sample" >"$program.txt"
        test -s "$program.txt"
    done
    diff "$job-c.txt" "$job-old.txt"
    diff "$job-c.txt" "$job-cpp.txt"
    echo "ok  the released $job example, in C, C++ and Go"
done

# shellcheck disable=SC2046 # pkg-config prints several words
"${CC:-cc}" -std=c99 -I"$stage/include" examples/c/modbus_live.c $(pkg-config --cflags --libs libmodbus) "${link[@]}" \
    -o modbus_live
echo "ok  the released Modbus example links"
