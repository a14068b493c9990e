"""The wheel's plugin for pytest."""

import json
import subprocess
from pathlib import Path

import pytest
from shell import run

SUITE = '''
import numpy as np, pyopencl as cl, pytest

SOURCE = """float neighbour(global const float *in, int i) {{
    int next = i + {step};
    return in[next];
}}
kernel void smooth(global float *out, global const float *in) {{
    int i = get_global_id(0);
    out[i] = neighbour(in, i);
}}"""

def smooth(step):
    queue = cl.CommandQueue(cl.create_some_context(interactive=False))
    flags = cl.mem_flags.COPY_HOST_PTR
    buffers = [cl.Buffer(queue.context, flags, hostbuf=np.ones(100, np.float32)) for _ in range(2)]
    cl.Program(queue.context, SOURCE.format(step=step)).build().smooth(queue, (100,), None, *buffers).wait()

def test_innocent(): smooth(0)
def test_guilty(): smooth(1)
def test_guilty_again(): smooth(1)

@pytest.mark.ferrocl_accept(kind="bounds", kernel="smooth")
def test_known(): smooth(1)

@pytest.mark.ferrocl_accept(kind="race")
def test_known_for_another(): smooth(1)

@pytest.mark.ferrocl_accept(kernal="smooth")
def test_misspelt(): pass

def test_idle(): pass
'''


def failing(environment: Path, folder: Path, *arguments: str, suite: str = SUITE, **variables: str) -> str:
    """What a run of the suite prints, which must fail."""
    (folder / "test_suite.py").write_text(suite)
    command: list[str | Path] = [environment / "bin/ferrocl", "run", environment / "bin/pytest", "--ferrocl-check"]
    with pytest.raises(subprocess.CalledProcessError) as failure:
        run(*command, "-rA", *arguments, cwd=folder, PYOPENCL_NO_CACHE="1", **variables)
    assert failure.value.returncode == 1
    return str(failure.value.output)


@pytest.mark.parametrize("workers", [0, 2])
def test_the_guilty_tests_fail_and_no_others(workers: int, environment: Path, tmp_path: Path) -> None:
    output = failing(environment, tmp_path, f"-n{workers}", FERROCL_CHECK_REPORT="report")
    verdicts = [line.split() for line in output.splitlines() if line.startswith(("PASSED", "FAILED", "ERROR"))]
    assert {words[1].removeprefix("test_suite.py::test_"): words[0] for words in verdicts} == {
        "innocent": "PASSED",
        "guilty": "FAILED",
        "guilty_again": "FAILED",
        "known": "PASSED",
        "known_for_another": "FAILED",
        "misspelt": "ERROR",
        "idle": "PASSED",
    }
    assert "in `neighbour`, called at <source>:7:14" in output
    assert "outside the tests" not in output
    findings = [json.loads(line) for line in (tmp_path / "report").read_text().splitlines()]
    assert sorted(finding.get("accepted", False) for finding in findings) == [False, False, False, True]


@pytest.mark.parametrize("workers", [0, 1])
def test_a_finding_outside_the_tests_fails_the_session(workers: int, environment: Path, tmp_path: Path) -> None:
    output = failing(environment, tmp_path, f"-n{workers}", "-k", "idle", suite=SUITE + "smooth(1)")
    assert "bounds: read of 4 bytes" in output.partition("outside the tests")[2]


def test_a_guilty_test_fails_each_time_that_it_is_run(environment: Path, tmp_path: Path) -> None:
    output = failing(environment, tmp_path, "--keep-duplicates", "test_suite.py", "test_suite.py", "-k", "again")
    assert "2 failed" in output and "test_guilty_again (attempt 2)" in output


def test_a_later_crash_loses_no_finding(environment: Path, tmp_path: Path) -> None:
    suite = SUITE + "def test_crash_again(): __import__('os')._exit(9)"
    failing(environment, tmp_path, "-n1", "-k", "again", suite=suite, FERROCL_CHECK_REPORT="report")
    assert json.loads((tmp_path / "report").read_text())["test"].endswith("test_guilty_again")


def test_a_conftest_can_load_the_plugin(environment: Path, tmp_path: Path) -> None:
    (tmp_path / "conftest.py").write_text("pytest_plugins = ['pytest_ferrocl']")
    assert "1 failed" in failing(environment, tmp_path, "-k", "again", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")


def test_a_session_that_checks_nothing_fails(environment: Path, tmp_path: Path) -> None:
    assert "no kernel ran on FerroCL" in failing(environment, tmp_path, "-k", "idle")


def test_a_failing_test_leads_to_the_bad_index_in_gdb(environment: Path, tmp_path: Path) -> None:
    output = failing(environment, tmp_path, "-k", "again", FERROCL_DUMP="kernels", FERROCL_CAPTURE="finding")
    (source,), (capture,) = tmp_path.glob("kernels/*.cl"), tmp_path.glob("kernels/*.capture")
    assert f"in `neighbour`, called at {source}:7:14" in output and f"capture: {capture}" in output
    commands = ["-nx", "-batch", "-ex", "print next", "-ex", "up"]
    session = run(environment / "bin/ferrocl", "replay", "--debug", capture, "--", *commands)
    assert "$1 = 100\n" in session and "7\t    out[i] = neighbour(in, i);" in session
