"""The packages that `scripts/test-packages` has built, installed outside the checkout."""

from collections.abc import Iterator
from pathlib import Path

import pytest
from shell import as_root, run


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--repository", type=Path, required=True, help="a clone of the source of the packages")
    parser.addoption("--target", type=Path, required=True, help="the target folder that they were built in")


@pytest.fixture(scope="session")
def repository(pytestconfig: pytest.Config) -> Path:
    return Path(pytestconfig.option.repository)


@pytest.fixture(scope="session")
def target(pytestconfig: pytest.Config) -> Path:
    return Path(pytestconfig.option.target)


@pytest.fixture(scope="session")
def environment(target: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A new virtual environment with the wheel."""
    folder = tmp_path_factory.mktemp("environment")
    (wheel,) = target.glob("packages/*.whl")
    run("python3", "-m", "venv", folder)
    clients = ["pyopencl==2026.1.5", "mpi4py==4.1.2", "pytest==9.2.0", "pytest-xdist==3.9.0"]
    run(folder / "bin/pip", "install", wheel, *clients)
    return folder


@pytest.fixture
def system(target: Path) -> Iterator[Path]:
    """This machine's `/usr`, with the Debian packages."""
    try:
        as_root("dpkg", "--install", *target.glob("packages/*.deb"))
        yield Path("/usr")
    finally:
        as_root("dpkg", "--purge", "ferrocl-dev", "ferrocl")
