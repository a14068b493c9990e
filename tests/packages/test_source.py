"""Building from the repository. The packages' linker and target folder spare these a second release build."""

import shutil
from pathlib import Path

from shell import run

# As in the workspace, so that the registry's crates are not compiled again. Ours must be, and so are not optimised.
PROFILE = """
[profile.release]
strip = true
build-override.opt-level = 1
"""


def test_the_demo_runs_in_a_fresh_clone(repository: Path, target: Path) -> None:
    report = run("packaging/portable", "scripts/demo", cwd=repository, CARGO_TARGET_DIR=target / "portable")
    assert "pixels agree with plain Rust" in report
    assert (repository / "julia.png").read_bytes().startswith(b"\x89PNG")


def test_the_crate_is_a_git_dependency(repository: Path, target: Path, tmp_path: Path) -> None:
    run("cargo", "init", "--name", "vector_add", "--vcs", "none", tmp_path)
    shutil.copy(repository / "examples/vector_add.rs", tmp_path / "src/main.rs")
    shutil.copy(repository / "Cargo.lock", tmp_path)
    run("cargo", "add", "ferrocl", "--git", repository.as_uri(), cwd=tmp_path)
    crates = [line.split()[0] for line in run("cargo", "tree", "--prefix=none", cwd=tmp_path).splitlines()]
    unoptimised = [f"package.{crate}.opt-level = 0\n" for crate in set(crates) if crate.startswith("ferrocl")]
    with (tmp_path / "Cargo.toml").open("a") as manifest:
        manifest.writelines([PROFILE, *unoptimised])

    cargo_run = ["cargo", "run", "--release", "--target-dir", str(target / "portable")]
    assert run(repository / "packaging/portable", *cargo_run, cwd=tmp_path) == "[11.0, 22.0, 33.0]\n"
