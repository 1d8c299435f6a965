#!/bin/sh
# Describes the header's ABI in FOLDER: gridlens.abi for abidiff, and constants.txt. Usage: abi.sh FOLDER
#
# The description is taken from an empty C implementation of the header. The real library's debug information would
# describe the Rust types behind the opaque handles, which are free to change.
set -eu
mkdir -p "$1"
folder=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

grep '^#define GRIDLENS_[A-Z0-9_]* ' include/gridlens.h | grep -v _VERSION_ | LC_ALL=C sort >"$folder/constants.txt"
sed '/^ *\/\//!s/);$/) { __builtin_trap(); }/' include/gridlens.h >"$work/gridlens.c"
cd "$work"
cc -g -shared -fPIC -Wl,-soname,libgridlens.so.1 gridlens.c -o libgridlens.so
abidw --no-corpus-path --no-comp-dir-path --no-show-locs --no-elf-needed --no-architecture \
    --type-id-style hash libgridlens.so >"$folder/gridlens.abi"
