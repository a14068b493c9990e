"""The Debian packages, and the C example with each way to link it."""

from pathlib import Path

import pytest
from shell import run


def link_and_run(compiler: str, flags: list[str], repository: Path, folder: Path) -> str:
    """Runs the C example, and returns the libraries that it loads."""
    program = folder / "vector_add"
    run(compiler, "-Wall", "-Wextra", "-Werror", repository / "examples/vector_add.c", *flags, "-o", program)
    assert run(program, cwd=folder) == "11 22 33\n"
    return run("ldd", program)


def test_the_system_loader_runs_a_kernel(system: Path, repository: Path, tmp_path: Path) -> None:
    assert "the system's loader lists" in run(system / "bin/ferrocl", "doctor")
    assert "libOpenCL" in link_and_run("cc", ["-lOpenCL"], repository, tmp_path)


@pytest.mark.usefixtures("system")
@pytest.mark.parametrize(
    ("compiler", "package"), [("cc", "ferrocl"), ("cc", "ferrocl-static"), ("c++", "ferrocl-static")]
)
def test_a_program_needs_no_loader(compiler: str, package: str, repository: Path, tmp_path: Path) -> None:
    libraries = link_and_run(compiler, run("pkg-config", "--libs", package).split(), repository, tmp_path)
    assert "libOpenCL" not in libraries
    assert ("libferrocl_icd" in libraries) == (package == "ferrocl")


def test_a_program_links_against_a_prefix(system: Path, repository: Path, tmp_path: Path) -> None:
    run(system / "bin/ferrocl", "install", "--prefix", tmp_path)
    flags = run("pkg-config", "--libs", "ferrocl", PKG_CONFIG_PATH=tmp_path / "lib/pkgconfig").split()
    assert f"libferrocl_icd.so => {tmp_path}/" in link_and_run("cc", flags, repository, tmp_path)


def test_lintian_finds_no_error_without_a_reason(target: Path) -> None:
    run("lintian", "--allow-root", "--fail-on=error", *target.glob("packages/*.deb"))


def test_the_notices_name_the_crates_and_quote_their_licences(system: Path) -> None:
    notices = run("zcat", system / "share/doc/ferrocl/THIRD-PARTY-NOTICES.gz")
    assert "\ncranelift-codegen " in notices and "LLVM Exceptions to the Apache 2.0 License" in notices
