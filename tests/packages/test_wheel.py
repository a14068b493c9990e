"""The wheel under PyOpenCL, alone and with MPI."""

from pathlib import Path

import numpy as np
import pytest
from shell import run

SQUARES = """
import numpy, pyopencl, pyopencl.array
(platform,) = pyopencl.get_platforms()
numbers = pyopencl.array.arange(pyopencl.CommandQueue(pyopencl.Context(platform.get_devices())), 4, dtype=numpy.int32)
print(platform.name, (numbers * numbers).get())
"""
# Shared memory and loopback, with no daemon on any other host.
THIS_HOST = ["--mca", "plm", "isolated", "--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]
SIZE, STEPS = 50, 200


def test_pyopencl_needs_no_vendor_on_the_system(environment: Path, tmp_path: Path) -> None:
    absent = tmp_path / "vendors"
    assert run(environment / "bin/python", "-c", SQUARES, OPENCL_VENDOR_PATH=absent) == "FerroCL [0 1 4 9]\n"
    assert "PyOpenCL's loader lists FerroCL" in run(environment / "bin/ferrocl", "doctor", OPENCL_VENDOR_PATH=absent)


@pytest.mark.usefixtures("system")
def test_the_platform_is_listed_once_beside_a_system_installation(environment: Path) -> None:
    count = "import pyopencl; print([it.name for it in pyopencl.get_platforms()].count('FerroCL'))"
    assert run(environment / "bin/python", "-c", count) == "1\n"


def test_the_wheel_alone_is_not_taken_for_pyopencl(target: Path, tmp_path: Path) -> None:
    (wheel,) = target.glob("packages/*.whl")
    run("python3", "-m", "zipfile", "--extract", wheel, tmp_path / "site")
    attempt = "try: import pyopencl; print(pyopencl.VERSION)\nexcept ModuleNotFoundError as error: print(error)"
    path = f"{tmp_path}/site:{tmp_path}/later"
    assert run("python3", "-S", "-c", attempt, PYTHONPATH=path) == "No module named 'pyopencl'\n"
    (tmp_path / "later/pyopencl").mkdir(parents=True)
    (tmp_path / "later/pyopencl/__init__.py").write_text("VERSION = 7")
    assert run("python3", "-S", "-c", attempt, PYTHONPATH=path) == "7\n"


def test_the_command_runs_pyopencl_on_its_driver_alone(environment: Path) -> None:
    assert run(environment / "bin/ferrocl", "run", environment / "bin/python", "-c", SQUARES) == "FerroCL [0 1 4 9]\n"


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_halo_exchange_gives_the_same_bits_on_any_ranks(
    ranks: int, environment: Path, repository: Path, tmp_path: Path
) -> None:
    binding = ["--oversubscribe", "--use-hwthread-cpus", "--bind-to", "hwthread:overload-allowed"]
    example: list[str | Path] = [
        repository / "examples/halo_exchange.py",
        f"--size={SIZE}",
        f"--steps={STEPS}",
        "--output=plate.npy",
    ]
    report = run(
        "mpirun",
        "--allow-run-as-root",
        *THIS_HOST,
        *binding,
        "-n",
        str(ranks),
        environment / "bin/python",
        *example,
        cwd=tmp_path,
    )
    assert report.count("compute units 1\n") == ranks

    plate = np.zeros((SIZE + 2, SIZE + 2), np.float32)
    plate[0] = 1
    for _ in range(STEPS):
        plate[1:-1, 1:-1] = (plate[1:-1, :-2] + plate[1:-1, 2:] + plate[:-2, 1:-1] + plate[2:, 1:-1]) / 4
    assert plate[-2, 1:-1].all(), "the heat must cross every strip"
    np.testing.assert_array_equal(np.load(tmp_path / "plate.npy"), plate[1:-1, 1:-1])
