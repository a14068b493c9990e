"""Builds the driver and the command for the wheel, and says where pip is to put them.

`CARGO_BUILD_TARGET` chooses another system than this one, and `WHEEL_BINARIES` names a folder that has them built.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The loader that PyOpenCL bundles for Linux is in this folder, and reads the `.icd` files beside it.
LOADER_FOLDER = "pyopencl/.libs"


def build(root: Path, triple: str) -> Path:
    """Gives the folder of the binaries."""
    target = root / os.environ.get("CARGO_TARGET_DIR", "target") / "portable"
    wrapper = [] if "windows" in triple else [root / "packaging/portable"]
    command = ["cargo", "build", "--locked", "--release", "--package=ferrocl-cli", "--package=ferrocl-icd"]
    subprocess.run([*wrapper, *command, "--target-dir", target], cwd=root, check=True)
    return target / os.environ.get("CARGO_BUILD_TARGET", "") / "release"


class CargoHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if shutil.which("cargo") is None:
            raise SystemExit("Building FerroCL needs Rust, and `cargo` is not on the PATH: see https://rustup.rs")
        root = Path(self.root)
        host = subprocess.check_output(["rustc", "--print=host-tuple"], text=True).strip()
        triple = os.environ.get("CARGO_BUILD_TARGET", host)
        binaries = Path(os.environ.get("WHEEL_BINARIES") or build(root, triple))

        self.scratch = tempfile.TemporaryDirectory()
        notices = Path(self.scratch.name, "THIRD-PARTY-NOTICES")
        notices.write_bytes(subprocess.check_output([sys.executable, root / "packaging/notices.py", triple]))
        build_data["extra_metadata"][str(notices)] = notices.name
        build_data["pure_python"] = False

        if "windows" in triple:
            build_data["tag"] = "py3-none-win_amd64"
            build_data["shared_scripts"] |= {str(binaries / name): name for name in ("ferrocl.exe", "ferrocl_icd.dll")}
            return
        build_data["tag"] = f"py3-none-manylinux_2_28_{triple.partition('-')[0]}"
        build_data["shared_scripts"][str(binaries / "ferrocl")] = "ferrocl"
        build_data["force_include"][str(root / "packaging/absent_pyopencl.py")] = "pyopencl.py"
        for file in (binaries / "libferrocl_icd.so", root / "packaging/ferrocl.icd"):
            build_data["force_include"][str(file)] = f"{LOADER_FOLDER}/{file.name}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
