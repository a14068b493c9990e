# Sourced after prerequisites.sh: what it takes to build for another system on x86-64 Linux.
arm=aarch64-unknown-linux-gnu windows=x86_64-pc-windows-gnu
for_arm=(gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user) for_windows=(gcc-mingw-w64-x86-64-win32)

# Makes sure of a target's standard library, and sets `target_flags` to what rustc needs in order to find it.
need_target() {
    local sysroot
    sysroot=$(realpath --canonicalize-missing "$target/sysroot")
    target_flags=
    if [[ $1 == "$windows" ]]; then need_packages "${for_windows[@]}"; else need_packages "${for_arm[@]}"; fi
    if [[ -d $(rustc --print target-libdir --target "$1") ]] || rustup target add "$1"; then
        return
    fi
    target_flags=--sysroot=$sysroot
    [[ $(cat "$sysroot/$1.version" 2>/dev/null) == "$(rustc --version)" ]] || build_standard_library "$1" "$sysroot"
}

# For a machine that reaches conda-forge, but not rustup's server.
build_standard_library() {
    local source=$2/src/lib/rustlib/src/rust/library libraries=$2/lib/rustlib/$1/lib part
    echo "Building the standard library for $1" >&2
    [[ $(cat "$2/src.version" 2>/dev/null) == "$(rustc --version)" ]] || {
        rm -rf "$2/src" "$2/empty"
        micromamba create --yes --quiet --prefix "$2/src" --channel conda-forge --no-deps \
            "rust-src=$(rustc --version | cut -d ' ' -f 2)"
        rustc --version >"$2/src.version"
    }
    rm -rf "$libraries"
    mkdir -p "$2/empty/src" "$libraries"
    printf '[package]\nname = "empty"\nedition = "2024"\n[workspace]\n' >"$2/empty/Cargo.toml"
    : >"$2/empty/src/lib.rs"
    # Cargo has no other way to be given the source from outside the toolchain.
    RUSTC_BOOTSTRAP=1 __CARGO_TESTS_ONLY_SRC_ROOT=$source CARGO_PROFILE_RELEASE_OPT_LEVEL=1 \
        cargo build --release -Zbuild-std=std,test --target "$1" --manifest-path "$2/empty/Cargo.toml" \
        --target-dir "$2/empty/target"
    cp "$2/empty/target/$1"/release/deps/*.{rlib,rmeta} "$libraries"
    [[ $1 != "$windows" ]] || for part in rsbegin rsend; do
        RUSTC_BOOTSTRAP=1 rustc --target "$1" --emit obj -o "$libraries/$part.o" "$source/rtstartup/$part.rs"
    done
    rustc --version >"$2/$1.version"
}

# pack_for TARGET BINARIES FOLDER: makes the target's packages, other than the wheel.
pack_for() {
    if [[ $1 == "$windows" ]]; then
        CARGO_BUILD_TARGET=$1 packaging/zip "$2/ferrocl.exe" "$3"
    else
        CARGO_BUILD_TARGET=$1 packaging/debian "$2/ferrocl" "$3"
    fi
}
