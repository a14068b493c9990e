# Sourced by the other scripts: moves to the project's root, and installs the tools and packages that are missing.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
target=$(realpath --canonicalize-missing "${CARGO_TARGET_DIR:-target}")
python_tools=$target/python/bin

need_packages() {
    local package missing=() as_root=()
    if ! command -v dpkg-query >/dev/null; then
        echo "Not a Debian system, so these are taken to be installed: $*" >&2
        return
    fi
    for package; do
        [[ $(dpkg-query --show --showformat '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
            missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}" >&2
    # apt fails if it is running already, as it may be for another script.
    flock /var/lib/apt "${as_root[@]}" apt-get update
    flock /var/lib/apt "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install --yes --no-install-recommends "${missing[@]}"
}

need_rust() {
    local wanted found
    wanted=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
    need_packages gcc libc6-dev
    PATH=${CARGO_HOME:-$HOME/.cargo}/bin:$PATH
    found=$(rustc --version 2>/dev/null | cut -d ' ' -f 2) || found=0
    if printf '%s\n' "$wanted" "$found" | sort --version-sort --check=quiet; then
        return
    fi
    echo "Installing Rust $wanted with rustup" >&2
    if ! command -v rustup >/dev/null; then
        need_packages ca-certificates curl
        curl --proto '=https' --fail --silent --show-error https://sh.rustup.rs |
            sh -s -- -y --no-modify-path --default-toolchain "$wanted"
    fi
    rustup toolchain install "$wanted"
    export RUSTUP_TOOLCHAIN=$wanted
}

# Makes the virtual environment of $python_tools. Arguments go to `pip install`.
need_python() {
    need_packages python3-venv
    [[ -x $python_tools/pip ]] || python3 -m venv "$target/python"
    (($# == 0)) || "$python_tools/pip" install --quiet --disable-pip-version-check "$@"
}
