#!/bin/sh
# Lays out the tree that `make install` copies. Nothing in it names its own place, so it can be moved.
# Usage, from the project's root: stage.sh VERSION LIBRARY_FOLDER TOOL TREE
set -eu
version=$1 built=$2 tool=$3 tree=$4
shared=libgridlens.so.$version
pointer_bytes=$(echo __SIZEOF_POINTER__ | ${CC:-cc} -E -P -)

rm -rf "$tree"
mkdir -p "$tree/bin" "$tree/include" "$tree/lib/pkgconfig" "$tree/lib/cmake/gridlens"
"${STRIP:-strip}" -o "$tree/bin/${tool##*/}" "$tool"
cp include/gridlens.h "$tree/include/"
cp -R bindings/cpp/gridlens.hpp bindings/cpp/gridlens "$tree/include/"

if [ -e "$built/libgridlens.so" ]; then
    "${STRIP:-strip}" --strip-unneeded -o "$tree/lib/$shared" "$built/libgridlens.so"
    ln -s "$shared" "$tree/lib/libgridlens.so.1"
    ln -s libgridlens.so.1 "$tree/lib/libgridlens.so"
fi
if [ -e "$built/gridlens.dll" ]; then
    "${STRIP:-strip}" --strip-unneeded -o "$tree/bin/gridlens.dll" "$built/gridlens.dll"
    cp "$built/libgridlens.dll.a" "$tree/lib/"
    { printf 'LIBRARY gridlens.dll\nEXPORTS\n' && packaging/exports.sh include/gridlens.h; } >"$tree/lib/gridlens.def"
    machine=i386:x86-64
    [ "$pointer_bytes" = 8 ] || machine=i386
    llvm-dlltool -m $machine -d "$tree/lib/gridlens.def" -l "$tree/lib/gridlens.lib"
fi
if [ -e "$built/libgridlens.a" ]; then
    packaging/seal.sh include/gridlens.h "$built/libgridlens.a" "$tree/lib/libgridlens.a"
fi

sed "s/@VERSION@/$version/" packaging/gridlens.pc.in >"$tree/lib/pkgconfig/gridlens.pc"
sed "s/@VERSION@/$version/; s/@POINTER_BYTES@/$pointer_bytes/" packaging/gridlensConfigVersion.cmake.in \
    >"$tree/lib/cmake/gridlens/gridlensConfigVersion.cmake"
cp packaging/gridlensConfig.cmake "$tree/lib/cmake/gridlens/"

mkdir -p "$tree/share/doc/gridlens" "$tree/share/gridlens/conformance" "$tree/share/gridlens/go"
cp bindings/go/go.mod bindings/go/*.go "$tree/share/gridlens/go/"
rm "$tree"/share/gridlens/go/*_test.go
cp -R README.md CHANGELOG.md CONTRIBUTING.md LICENSE-APACHE LICENSE-MIT docs examples "$tree/share/doc/gridlens/"
cp -R tests/conformance/* tests/golden "$tree/share/gridlens/conformance/"
