"""The command and the packages of the build for another system that `scripts/test-ports` has made."""

import json
import os
import re
import subprocess
import zipfile
from collections.abc import Iterator
from pathlib import Path

import pytest

BUILT = Path(os.environ["PORT_BINARIES"])
IS_WINDOWS = "windows" in BUILT.parent.name
EMULATOR, SUFFIX = ("wine", ".exe") if IS_WINDOWS else ("qemu-aarch64", "")
COMMAND = BUILT / f"ferrocl{SUFFIX}"
ROOT = Path(__file__).resolve().parents[2]
VENDORS = r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors"
RACE = "kernel void add(global float *a, global const float *b) { a[0] = b[get_global_id(0)]; }"
STRAY = "kernel void add(global float *a, global const float *b) { *(global float *)8 = *b; }"

windows_only = pytest.mark.skipif(not IS_WINDOWS, reason="it is about Windows")


def run(*command: str | Path, status: int = 0, **variables: str) -> str:
    """All that a program of the other system prints."""
    outcome = subprocess.run(
        [EMULATOR, *command], env=os.environ | variables, capture_output=True, text=True, timeout=300
    )
    assert outcome.returncode == status, outcome
    return outcome.stdout + outcome.stderr


def test_the_demo_agrees_with_the_host(tmp_path: Path) -> None:
    assert "pixels agree" in run(COMMAND, "demo", "--width=64", "--output", tmp_path / "julia.png")


def test_the_wheel_has_its_platform_its_driver_and_the_notices() -> None:
    tag, driver = ("win_amd64", "ferrocl_icd.dll") if IS_WINDOWS else ("manylinux_2_28_aarch64", "libferrocl_icd.so")
    (file,) = BUILT.glob(f"packages/*-{tag}.whl")
    wheel = {Path(name).name: zipfile.Path(file, name) for name in zipfile.ZipFile(file).namelist()}
    assert wheel[driver].read_bytes() == (BUILT / driver).read_bytes() and COMMAND.name in wheel
    notices = wheel["THIRD-PARTY-NOTICES"].read_text(encoding="utf-8")
    assert "\ncranelift-codegen " in notices and ("\nwindows-sys " in notices) == IS_WINDOWS


@pytest.mark.skipif(IS_WINDOWS, reason="it is about Debian")
def test_the_debian_package_holds_a_command_that_finds_its_driver(tmp_path: Path) -> None:
    (package,) = BUILT.glob("packages/ferrocl_*_arm64.deb")
    subprocess.run(["dpkg-deb", "--extract", package, tmp_path], check=True)
    assert f"{tmp_path}/usr/lib/libferrocl_icd.so" in run(tmp_path / "usr/bin/ferrocl", "info")


def client(folder: Path, kernel: str | None = None) -> Path:
    """The C example, perhaps with another kernel, as a program that asks for OpenCL.dll."""
    source = (ROOT / "examples/vector_add.c").read_text()
    if kernel:
        source = source.replace("*source =\n", f'*source = "{kernel}", *unused =\n')
    (folder / "client.c").write_text(source)
    (folder / "CL").symlink_to("/usr/include/CL")
    (folder / "api.def").write_text(
        "\n".join(["LIBRARY OpenCL.dll", "EXPORTS", *set(re.findall(r"\bcl[A-Z]\w+", source))])
    )
    subprocess.run(["x86_64-w64-mingw32-dlltool", "--input-def=api.def", "--output-lib=api.a"], cwd=folder, check=True)
    subprocess.run(["x86_64-w64-mingw32-gcc", "-I.", "client.c", "api.a", "-o", "client.exe"], cwd=folder, check=True)
    return folder / "client.exe"


@pytest.fixture
def no_loader(monkeypatch: pytest.MonkeyPatch) -> Iterator[None]:
    """Windows has none of its own, but Wine has, and would prefer it to any other."""
    monkeypatch.setenv("WINEDLLOVERRIDES", os.environ["WINEDLLOVERRIDES"] + ";opencl=n")
    loader = Path(os.environ["WINEPREFIX"], "drive_c/windows/system32/opencl.dll")
    aside = loader.rename(loader.with_suffix(".aside"))
    yield
    aside.rename(loader)


@windows_only
@pytest.mark.usefixtures("no_loader")
def test_a_program_runs_with_nothing_installed(tmp_path: Path) -> None:
    assert run(COMMAND, "run", "--check", client(tmp_path)) == "11 22 33\nferrocl: no findings\n"
    run(COMMAND, "run", "cmd", "/c", "exit 7", status=7)


@windows_only
@pytest.mark.usefixtures("no_loader")
def test_a_checked_run_finds_a_race(tmp_path: Path) -> None:
    report = run(COMMAND, "run", "--check", "--sarif", tmp_path / "sarif", client(tmp_path, RACE), status=3)
    assert "1 finding" in report
    assert [it["ruleId"] for it in json.loads((tmp_path / "sarif").read_text())["runs"][0]["results"]] == ["race"]


@windows_only
@pytest.mark.usefixtures("no_loader")
def test_a_crash_is_blamed_on_its_kernel(tmp_path: Path) -> None:
    report = run(COMMAND, "run", client(tmp_path, STRAY), status=0xC0000005 & 0xFF)
    assert "died of exception 0xc0000005 (access violation) while kernel `add` was running" in report


@pytest.fixture
def unpacked(tmp_path: Path) -> Iterator[Path]:
    """The command from the zip, beside an empty registry."""
    (archive,) = BUILT.glob("packages/*.zip")
    zipfile.ZipFile(archive).extractall(tmp_path)
    yield tmp_path / "ferrocl/ferrocl.exe"
    subprocess.run(["wine", "reg", "delete", VENDORS, "/f"], capture_output=True)


@windows_only
def test_an_installation_is_registered_once_and_removes_itself(unpacked: Path) -> None:
    assert (unpacked.parent / "THIRD-PARTY-NOTICES").exists()
    run("reg", "add", VENDORS, "/v", r"C:\gone\ferrocl_icd.dll", "/t", "REG_DWORD", "/d", "0", "/f")
    run("reg", "add", VENDORS, "/v", r"C:\other.dll", "/t", "REG_DWORD", "/d", "0", "/f")
    run(unpacked, "install")
    installed = r"C:\Program Files\FerroCL\ferrocl.exe"
    assert r"C:\Program Files\FerroCL\ferrocl_icd.dll" in run(installed, "info")
    values = run("reg", "query", VENDORS)
    assert r"C:\Program Files\FerroCL\ferrocl_icd.dll    REG_DWORD    0x0" in values and "gone" not in values

    run(installed, "uninstall")
    values = run("reg", "query", VENDORS)
    assert "ferrocl" not in values and "other.dll" in values
    assert "nothing is installed" in run(unpacked, "uninstall")


@windows_only
def test_the_doctor_reads_the_registry(unpacked: Path, tmp_path: Path) -> None:
    # Wine's own OpenCL.dll asks the host's loader, which is to find nothing.
    assert "has no value for it" in run(unpacked, "doctor", status=1, OCL_ICD_VENDORS=str(tmp_path))
    for value, fault in [("1", "disables"), ("0", "is stale")]:
        run("reg", "add", VENDORS, "/v", r"C:\gone\ferrocl_icd.dll", "/t", "REG_DWORD", "/d", value, "/f")
        assert fault in run(unpacked, "doctor", status=1, OCL_ICD_VENDORS=str(tmp_path))
