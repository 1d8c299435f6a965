#!/bin/bash
# Builds the packages of other platforms, on x86-64 Debian or Ubuntu.
# Needs micromamba, for a Rust toolchain with its sources. That toolchain is also the oldest that we support.
# Usage, from the project's root: cross.sh VERSION FOLDER [aarch64|armv7|musl|win64|win32]...
set -euo pipefail
# shellcheck source=packaging/platform.sh
. packaging/platform.sh
version=$1 dist=$2
shift 2

rust=$(sed -n 's/^rust-version = "\(.*\)"/\1.0/p' Cargo.toml)
work=$PWD/build/cross
toolchain=${CROSS_RUST:-$work/rust}
[ -d "$toolchain" ] || micromamba create -q -y -p "$toolchain" -c conda-forge \
    "rust=$rust" "rust-src=$rust" "rust-std-aarch64-unknown-linux-gnu=$rust"
export PATH=$toolchain/bin:$PATH RUSTC_BOOTSTRAP=1

# Building std from source leaves out the two start-up objects of a Windows target.
build_startup_objects() {
    local folder=$toolchain/lib/rustlib/$target/lib object
    mkdir -p "$folder"
    for object in rsbegin rsend; do
        rustc --target "$target" --emit obj --cap-lints allow \
            "$toolchain/lib/rustlib/src/rust/library/rtstartup/$object.rs" -o "$folder/$object.o"
    done
}

for name; do
    echo "== $name"
    platform "$name"
    cargo=(cargo rustc --locked --target "$target" --target-dir "$work/target" --config "target.$target.linker='$CC'")
    [ "$name" = aarch64 ] || cargo+=("-Zbuild-std=std,panic_unwind")
    kinds=cdylib,staticlib tool=gridlens tool_flags=() unwinder=
    unset GRIDLENS_LINK_FLAGS
    if [[ $name == win* ]]; then
        build_startup_objects
        kinds=cdylib tool=gridlens.exe
    else
        CC=$CC packaging/runtime.sh "$target"
        export GRIDLENS_LINK_FLAGS=$PWD/build/runtime/$target/flags
    fi
    if [ "$name" = musl ]; then
        kinds=staticlib unwinder=build/runtime/$target/libunwind.a
        # musl-gcc brings musl's own start-up objects, and cannot link a program that is both static and relocatable.
        tool_flags=(-Clink-self-contained=no -Crelocation-model=static)
    fi

    "${cargo[@]}" --profile dist -p gridlens-c --crate-type "$kinds"
    "${cargo[@]}" --profile dist -p gridlens-cli --bin gridlens -- "${tool_flags[@]}"
    built=$work/target/$target
    CC=$CC LD=${binutils}ld AR=${binutils}ar OBJCOPY=${binutils}objcopy STRIP=${binutils}strip UNWINDER=$unwinder \
        packaging/stage.sh "$version" "$built/dist" "$built/dist/$tool" "$work/stage"
    packaging/pack.sh "$version" "$target" "$work/stage" "$dist"
done
