#!/bin/bash
# What a linker sees: only our exports, and no clash with the host's libm or with another Rust archive.
# Usage, from the project's root: symbols.sh STAGE
set -euo pipefail
stage=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

packaging/exports.sh include/gridlens.h >"$work/declared"
for library in "-D $stage/lib/libgridlens.so" "-g $stage/lib/libgridlens.a"; do
    nm --defined-only "${library%% *}" "${library#* }" | awk 'NF == 3 { print $3 }' | LC_ALL=C sort | diff "$work/declared" -
done
echo "the libraries export the header's $(wc -l <"$work/declared") functions and nothing else"

readelf -d "$stage/lib/libgridlens.so" | grep 'SONAME.*libgridlens\.so\.1]' >/dev/null
bytes=$(stat -L -c %s "$stage/lib/libgridlens.so")
crates=$(cargo tree --locked -p gridlens -e normal,no-proc-macro --prefix none | cut -d' ' -f1,2 | sort -u | wc -l)
echo "the shared library has $bytes bytes and links $((crates - 1)) crates"
# The library misses its target of 3 MB. The test says so, and fails on growth past the second figure.
((bytes <= 3000000)) || echo "MISSED: the target for the shared library is 3000000 bytes"
((bytes <= 6000000 && crates - 1 <= 32))

cc -std=c99 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -x c include/gridlens.h
c++ -std=c++11 -Wall -Wextra -Wpedantic -Werror -fsyntax-only -x c++ include/gridlens.h
cc -Wpadded -Werror -fsyntax-only -x c include/gridlens.h

ours=$stage/lib/libgridlens.a theirs=$work/libneighbour.a
rustc --edition 2024 --crate-type staticlib tests/abi/neighbour.rs -o "$theirs"
host() {
    cc -O0 -fno-builtin -Wall -Wextra -Werror -I"$stage/include" tests/abi/neighbour.c "$@" -lpthread -ldl -lm -o "$work/host"
    "$work/host"
}
host "$ours"
host -DNEIGHBOUR "$ours" "$theirs"
host -DNEIGHBOUR "$theirs" "$ours"
echo "the static library leaves the host's libm alone, and links beside another Rust archive in both orders"
