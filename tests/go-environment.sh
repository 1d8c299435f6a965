# shellcheck shell=sh
# Points Go and the loader at the tree in $stage. A test script sets that and sources this.

export PKG_CONFIG_PATH="${stage:?}/lib/pkgconfig" LD_LIBRARY_PATH="$stage/lib"
# Go's cache sees neither the header nor what pkg-config says. It does see a package's flags, and this one does nothing.
checksum=$(echo "$stage" | cat - "$stage/include/gridlens.h" | cksum | cut -d' ' -f1)
export GOFLAGS="-buildvcs=false -gcflags=gridlens=-D=$checksum"
