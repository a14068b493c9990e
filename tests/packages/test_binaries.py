"""What the packaged driver and command ask of a machine, and what they offer it."""

import re
from pathlib import Path

import pytest
from shell import run

C_RUNTIME = re.compile(r"(libc|libm|libdl|libpthread|ld-linux[-\w]*)\.so\.\d")


@pytest.fixture(params=["system", "environment"])
def prefix(request: pytest.FixtureRequest) -> Path:
    return Path(request.getfixturevalue(request.param))


def driver_in(prefix: Path) -> Path:
    (driver,) = re.findall(r"^  driver +(.*)$", run(prefix / "bin/ferrocl", "info"), re.MULTILINE)
    assert Path(driver).is_relative_to(prefix)
    return Path(driver)


def test_they_need_only_the_c_runtime_of_glibc_2_28(prefix: Path) -> None:
    for file in (driver_in(prefix), prefix / "bin/ferrocl"):
        headers = run("objdump", "--private-headers", file)
        needed = re.findall(r"NEEDED +(\S+)", headers)
        assert needed and all(C_RUNTIME.fullmatch(library) for library in needed), needed
        versions = re.findall(r"GLIBC_(\S+)", headers)
        assert max([int(part) for part in version.split(".")] for version in versions) <= [2, 28]


def test_the_driver_is_a_small_and_safe_guest(prefix: Path) -> None:
    driver = driver_in(prefix)
    assert driver.stat().st_size <= 15_000_000
    exports = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", driver).split()
    assert {"clIcdGetPlatformIDsKHR", "__jit_debug_descriptor", "__jit_debug_register_code"} <= set(exports)
    assert [name for name in exports if not re.match("cl[A-Z]|__jit_debug_", name)] == []
    flags = run("readelf", "--dynamic", driver)
    assert "SYMBOLIC" in flags and "NODELETE" in flags
