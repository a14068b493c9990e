"""Builds the driver and the command for the wheel, and says where pip is to put them."""

import os
import platform
import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The loader that PyOpenCL bundles is in this folder, and reads the `.icd` files beside it.
LOADER_FOLDER = "pyopencl/.libs"


class CargoHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if shutil.which("cargo") is None:
            raise SystemExit("Building FerroCL needs Rust, and `cargo` is not on the PATH: see https://rustup.rs")
        root = Path(self.root)
        target = root / os.environ.get("CARGO_TARGET_DIR", "target") / "portable"
        build = ["cargo", "build", "--locked", "--release", "--package=ferrocl-cli", "--package=ferrocl-icd"]
        subprocess.run([root / "packaging/portable", *build, "--target-dir", target], cwd=root, check=True)

        build_data["pure_python"] = False
        build_data["tag"] = f"py3-none-manylinux_2_28_{platform.machine()}"
        build_data["shared_scripts"][str(target / "release/ferrocl")] = "ferrocl"
        for file in (target / "release/libferrocl_icd.so", root / "packaging/ferrocl.icd"):
            build_data["force_include"][str(file)] = f"{LOADER_FOLDER}/{file.name}"
