"""Building from the repository. The packages' linker and target folder spare these a second release build."""

import json
import re
import shutil
import tomllib
from pathlib import Path

from shell import run

# As in the workspace, so that most of the registry's crates are not compiled again.
PROFILE = """
[profile.release]
codegen-units = 1
strip = true
package.lalrpop.opt-level = 1
"""

# These must be, ours as copies and the others since the command gives `syn` more features. So they are not optimised.
REBUILT = re.compile("ferrocl.*|cranelift-codegen|regalloc2")

VENDORED = """
[source.ferrocl]
git = "{repository}"
replace-with = "vendored"

[source.vendored]
directory = "vendor"
"""


def test_the_demo_runs_in_a_fresh_clone(repository: Path, target: Path) -> None:
    report = run("packaging/portable", "scripts/demo", cwd=repository, CARGO_TARGET_DIR=target / "portable")
    assert "pixels agree with plain Rust" in report
    assert (repository / "julia.png").read_bytes().startswith(b"\x89PNG")


def test_every_library_crate_is_packaged(repository: Path, tmp_path: Path) -> None:
    """The test below builds the same files, so they are not built here."""
    members = json.loads(run("cargo", "metadata", "--no-deps", "--format-version=1", cwd=repository))["packages"]
    libraries = {member["name"] for member in members if member["publish"] != []}
    selection = [f"--package={library}" for library in libraries]
    run("cargo", "package", "--locked", "--no-verify", "--target-dir", tmp_path, *selection, cwd=repository)
    assert {crate.name.rpartition("-")[0] for crate in tmp_path.glob("package/*.crate")} == libraries >= {"ferrocl"}


def test_the_vendored_crate_builds_offline(repository: Path, target: Path, tmp_path: Path) -> None:
    run("cargo", "init", "--name", "vector_add", "--vcs", "none", tmp_path)
    shutil.copy(repository / "examples/vector_add.rs", tmp_path / "src/main.rs")
    shutil.copy(repository / "Cargo.lock", tmp_path)
    run("cargo", "add", "ferrocl", "--git", repository.as_uri(), cwd=tmp_path)
    crates = [line.split()[0] for line in run("cargo", "tree", "--prefix=none", cwd=tmp_path).splitlines()]
    unoptimised = [f"package.{crate}.opt-level = 0\n" for crate in set(crates) if REBUILT.fullmatch(crate)]
    with (tmp_path / "Cargo.toml").open("a") as manifest:
        manifest.writelines([PROFILE, *unoptimised])

    # FerroCL's crates come from their copies, each without its neighbours. The registry's are not replaced.
    sources = tomllib.loads(run("cargo", "vendor", cwd=tmp_path))["source"]
    (ours,) = [source for source in sources.values() if "git" in source]
    (tmp_path / ".cargo").mkdir()
    (tmp_path / ".cargo/config.toml").write_text(VENDORED.format(repository=ours["git"]))
    assert {folder.name for folder in tmp_path.glob("vendor/*")} >= set(crates) - {"vector_add"}

    cargo_run = ["cargo", "run", "--offline", "--release", "--target-dir", str(target / "portable")]
    assert run(repository / "packaging/portable", *cargo_run, cwd=tmp_path) == "[11.0, 22.0, 33.0]\n"
