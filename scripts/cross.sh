#!/bin/bash
# Runs the conformance program on other platforms, under qemu and wine: all must give the recorded bits.
# Needs micromamba, for a Rust toolchain with its sources. That toolchain is also the oldest that we support.
# Usage, from the project's root after `make`: cross.sh [nehalem|aarch64|armv7|windows]...
set -euo pipefail

rust=$(sed -n 's/^rust-version = "\(.*\)"/\1.0/p' Cargo.toml)
work=$PWD/build/cross
toolchain=${CROSS_RUST:-$work/rust}
mkdir -p "$work"

# library TARGET LINKER [CARGO_FLAG...]
library() {
    local target=$1 linker=$2 variable
    shift 2
    variable=$(tr 'a-z-' 'A-Z_' <<<"CARGO_TARGET_${target}_LINKER")
    env PATH="$toolchain/bin:$PATH" RUSTC_BOOTSTRAP=1 "$variable=$linker" cargo rustc --locked --profile dist --lib \
        -p gridlens-c --target "$target" --target-dir "$work/target" "$@"
}

# conformance COMPILER LIBRARY PROGRAM
conformance() {
    "$1" -std=c99 -O2 -Wall -Wextra -Werror -Iinclude tests/conformance/*.c "$2" -lm -o "$3"
}

# under_qemu CPU RUST_TARGET GNU_TARGET [CARGO_FLAG...]
under_qemu() {
    local cpu=$1 built=$work/target/$2/dist gnu=$3
    library "$2" "$gnu-gcc" "${@:4}"
    ln -sf libgridlens.so "$built/libgridlens.so.1"
    conformance "$gnu-gcc" "$built/libgridlens.so" "$built/conformance"
    "qemu-$cpu" -L "/usr/$gnu" -E "LD_LIBRARY_PATH=$built" "$built/conformance" tests/golden
}

install_toolchain() {
    [ -d "$toolchain" ] || micromamba create -q -y -p "$toolchain" -c conda-forge \
        "rust=$rust" "rust-src=$rust" "rust-std-aarch64-unknown-linux-gnu=$rust"
}

[ $# -gt 0 ] || set -- nehalem aarch64 armv7 windows
for platform; do
    echo "== $platform"
    case $platform in
    nehalem)
        scripts/need.sh qemu-user
        conformance cc build/stage/lib/libgridlens.so "$work/conformance"
        qemu-x86_64 -cpu Nehalem -E LD_LIBRARY_PATH=build/stage/lib "$work/conformance" tests/golden
        ;;
    aarch64)
        scripts/need.sh qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross
        install_toolchain
        under_qemu aarch64 aarch64-unknown-linux-gnu aarch64-linux-gnu
        ;;
    armv7)
        scripts/need.sh qemu-user gcc-arm-linux-gnueabihf libc6-dev-armhf-cross
        install_toolchain
        under_qemu arm armv7-unknown-linux-gnueabihf arm-linux-gnueabihf -Zbuild-std=std,panic_unwind
        ;;
    windows)
        scripts/need.sh gcc-mingw-w64-x86-64-win32 wine wine64
        install_toolchain
        target=x86_64-pc-windows-gnu
        # Building std from source leaves out the two start-up objects of this target.
        startup=$toolchain/lib/rustlib/$target/lib
        mkdir -p "$startup"
        for object in rsbegin rsend; do
            RUSTC_BOOTSTRAP=1 "$toolchain/bin/rustc" --target $target --emit obj --cap-lints allow \
                "$toolchain/lib/rustlib/src/rust/library/rtstartup/$object.rs" -o "$startup/$object.o"
        done
        library $target x86_64-w64-mingw32-gcc -Zbuild-std=std,panic_unwind
        built=$work/target/$target/dist
        conformance x86_64-w64-mingw32-gcc "$built/gridlens.dll" "$built/conformance.exe"
        x86_64-w64-mingw32-gcc -Wall -Wextra -Werror -shared scripts/wine-prng.c -o "$built/bcryptprimitives.dll"
        WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=' wine "$built/conformance.exe" tests/golden
        ;;
    *)
        echo "unknown platform: $platform" >&2
        exit 2
        ;;
    esac
done
