#!/usr/bin/env python3
"""Runs the OpenCL tests of Debian's piglit package, each in a process of its own.

    ferrocl run -- python3 tests/piglit/run.py [PATTERN...]

It fails if a test fails that wrong-tests.txt does not list, if one that is listed passes, or if none passes.
"""

import argparse
import os
import re
import subprocess
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

OUTCOMES = ("pass", "skip", "wrong test", "fail")
WRONG_TESTS = Path(__file__).with_name("wrong-tests.txt")
SHOWN_LINES = 12


class Test(NamedTuple):
    suite: str
    name: str
    command: list[Path]

    def __str__(self) -> str:
        return f"{self.suite}/{self.name}"


class Result(NamedTuple):
    outcome: str
    output: str


def find_tests(root: Path) -> Iterator[Test]:
    tester = root / "bin/cl-program-tester"
    for program in sorted(root.glob("bin/cl-*")):
        # The interoperation tests need OpenGL and a display.
        if program != tester and "interop" not in program.name:
            yield Test(program.name.split("-")[1], program.name, [program])
    for tree in (root / "tests/cl/program", root / "generated_tests/cl"):
        for path in sorted(tree.rglob("*")):
            if path.suffix in (".cl", ".program_test") and b"[config]" in path.read_bytes():
                yield Test("-".join(path.parent.relative_to(tree).parts), path.name, [tester, path])


def run(test: Test, root: Path, seconds: float) -> Result:
    try:
        done = subprocess.run(test.command, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=seconds)
    except subprocess.TimeoutExpired:
        return Result("fail", f"no result after {seconds} s")
    output = done.stdout.decode(errors="replace")
    verdicts = re.findall(r'^PIGLIT: {"result": "(\w+)"', output, re.MULTILINE)
    if done.returncode == 0 and verdicts and verdicts[-1] in ("pass", "skip"):
        return Result(verdicts[-1], output)
    return Result("fail", f"{output}exit status {done.returncode}")


def excuse(result: Result) -> Result:
    """The result of a test that is known to be wrong."""
    if result.outcome == "fail":
        return Result("wrong test", result.output)
    return Result("fail", f"{WRONG_TESTS.name} lists it, but its outcome is {result.outcome}")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*", default=["*"], metavar="PATTERN", help="a shell pattern on suite/test")
    parser.add_argument("--timeout", type=float, default=120, help="seconds for one test")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    options = parser.parse_args()
    root = next(Path("/usr/lib").glob("*/piglit"), None)
    if root is None:
        parser.error("Debian's piglit package is not installed")
    tests = [test for test in find_tests(root) if any(fnmatch(str(test), pattern) for pattern in options.patterns)]
    if not tests:
        parser.error("no test matches")
    wrong = {line for line in WRONG_TESTS.read_text().splitlines() if not line.startswith("#")}

    counts: dict[str, Counter[str]] = defaultdict(Counter)
    with ThreadPoolExecutor(options.jobs) as pool:
        for test, result in zip(tests, pool.map(lambda test: run(test, root, options.timeout), tests), strict=True):
            outcome, output = excuse(result) if str(test) in wrong else result
            counts[test.suite][outcome] += 1
            if outcome == "fail":
                print(f"FAIL {test}", *output.splitlines()[-SHOWN_LINES:], sep="\n    ", flush=True)
    total = sum(counts.values(), Counter[str]())
    print(f"{'suite':28}" + "".join(f"{outcome:>12}" for outcome in OUTCOMES))
    for suite, count in [*counts.items(), ("total", total)]:
        print(f"{suite:28}" + "".join(f"{count[outcome]:12}" for outcome in OUTCOMES))
    return int(total["fail"] > 0 or total["pass"] == 0)


if __name__ == "__main__":
    sys.exit(main())
