#!/bin/bash
# A vendor's way in: install, or unpack the tarball, then build C, C++ and Go programs outside the checkout.
set -euo pipefail
project=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

make --silent --assume-old=stage install PREFIX="$work/installed"
make --silent --assume-old=stage install dist DESTDIR="$work/root" PREFIX=/opt/gridlens
cd "$work"

# with_pkg_config FOLDER TREE: builds and runs the conformance program, with gridlens.pc found in FOLDER.
with_pkg_config() {
    local suite=$2/share/gridlens/conformance flags
    read -ra flags <<<"$(PKG_CONFIG_PATH=$1 pkg-config --cflags --libs gridlens)"
    cc -std=c99 "$suite"/*.c "${flags[@]}" -Wl,-rpath,"$2/lib" -o conformance
    ./conformance "$suite/golden"
}

# The tree lies elsewhere than its PREFIX says, and is reached through a link.
ln -s root/opt/gridlens current
current/bin/gridlens --version
with_pkg_config "$work/current/lib/pkgconfig" "$work/current"

# Only gridlens.pc is linked.
mkdir -p linked/lib/pkgconfig
ln -s "$work/installed/lib/pkgconfig/gridlens.pc" linked/lib/pkgconfig/
with_pkg_config "$work/linked/lib/pkgconfig" "$work/installed"

tar -xzf "$project/build/dist/"gridlens-*.tar.gz
tree=$(echo "$work"/gridlens-*)
ls "$tree"/share/doc/gridlens/licences/ndarray-*/LICENSE-MIT >/dev/null

# first_program LANGUAGE: the program that opens that language's page of the manual.
first_program() {
    awk -v fence="\`\`\`$1" 'inside && /^```$/ { exit } inside { print } $0 == fence { inside = 1 }' \
        "$tree/share/doc/gridlens/docs/$1.md"
}

# CMake finds the tarball through a link to the folder of its own files.
mkdir -p linked/lib/cmake
ln -s "$tree/lib/cmake/gridlens" linked/lib/cmake/
first_program cpp >manual.cpp
cmake -S "$project/tests/install" -B cmake -DCMAKE_PREFIX_PATH="$work/linked" \
    -DSUITE="$tree/share/gridlens/conformance" -DMANUAL_PROGRAM="$work/manual.cpp" >/dev/null
cmake --build cmake >/dev/null
cmake/with_shared "$tree/share/gridlens/conformance/golden"
[ "$(cmake/from_manual)" = "check volts" ]
cmake -DTREE="$tree" -P "$project/tests/install/versions.cmake"

"$project/tests/install/go.sh" "$tree" "$project/examples/go" "$project/build/sample" <<<"$(first_program go)"

rm -r "$tree"
cmake/with_static current/share/gridlens/conformance/golden
