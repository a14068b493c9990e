#!/usr/bin/env python3
"""Runs the same kernels on several OpenCL drivers, in turns, and compares their results and speed.

    throughput.py ferrocl=target/release/libferrocl_icd.so pocl=/etc/OpenCL/vendors/pocl.icd

The first driver is measured against the others, and its results must equal the second's. A later driver that fails
or disagrees on a kernel is left out of that row. PATH is a driver's library, an .icd file or a folder of them.
Each driver has a process of its own and an empty kernel cache. Needs numpy and pyopencl.

A driver with the variable SPIRV is given the modules that clang-15, with those options, and llvm-spirv-15 make:

    throughput.py spirv=target/release/libferrocl_icd.so,SPIRV=-O2 source=target/release/libferrocl_icd.so
"""

import argparse
import contextlib
import multiprocessing
import re
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean, median
from typing import Any, NamedTuple

import chart
import numpy as np
from workload import Array, header, serve

KERNELS = Path(__file__).resolve().parents[2] / "kernels/benchmarks"
SETTLE_SECONDS = 0.01  # for the last driver's spinning threads to go to sleep
REPLY_SECONDS = 120


class Driver:
    def __init__(self, description: str, scratch: str) -> None:
        self.name, _, place = description.partition("=")
        path, *settings = re.split(r",(?=\w+=)", place)
        if not path or not Path(path).exists():
            sys.exit(f"no driver at '{path}': give NAME=PATH")
        self.environment = {
            "OCL_ICD_VENDORS": str(Path(path).absolute()),
            "XDG_CACHE_HOME": tempfile.mkdtemp(dir=scratch),
            "PYOPENCL_NO_CACHE": "1",
        } | dict(setting.split("=", 1) for setting in settings)
        self.start()

    def start(self) -> None:
        spawn = multiprocessing.get_context("spawn")
        self.pipe, theirs = spawn.Pipe()
        self.process = spawn.Process(target=serve, args=(theirs, self.environment), daemon=True)
        self.process.start()
        theirs.close()

    def ask(self, request: Path | str) -> Any:
        time.sleep(SETTLE_SECONDS)
        try:
            self.pipe.send(request)
            if not self.pipe.poll(REPLY_SECONDS):
                raise TimeoutError
            reply = self.pipe.recv()
        except (EOFError, OSError):
            self.process.kill()
            self.start()
            reply = RuntimeError("crashed or hung")
        if isinstance(reply, RuntimeError):
            raise RuntimeError(f"{self.name}: {reply}")
        return reply


class Timing(NamedTuple):
    launch: float
    first_result: float


Row = dict[str, Timing]


def check(found: Array, expected: Array, path: Path) -> None:
    if found.dtype.kind == "f":
        tolerance = float(header(path).get("tolerance", 1e-4 if found.itemsize == 4 else 1e-10))
        same = np.isclose(found, expected, rtol=tolerance, atol=tolerance * np.abs(expected).mean())
    else:
        same = found == expected
    if 1 - same.mean() > float(header(path).get("outliers", 0)):
        raise RuntimeError(f"the results differ in {(~same).sum()} of {same.size} places")


def measure(path: Path, drivers: list[Driver], rounds: int) -> Row:
    subject, reference, *others = drivers
    first_result = {}
    first_result[subject], found = subject.ask(path)
    first_result[reference], expected = reference.ask(path)
    check(found, expected, path)
    for other in others:
        with contextlib.suppress(RuntimeError):
            seconds, found = other.ask(path)
            check(found, expected, path)
            first_result[other] = seconds
    turns = [{driver: driver.ask("time") for driver in first_result} for _ in range(rounds)]
    check(subject.ask("output"), expected, path)
    return {
        driver.name: Timing(median(turn[driver] for turn in turns), seconds) for driver, seconds in first_result.items()
    }


def speed(row: Row, subject: str, peers: list[str]) -> float:
    return min(row[peer].launch for peer in peers if peer in row) / row[subject].launch


def print_line(title: str, cells: list[str]) -> None:
    print(f"{title:24}" + "".join(f"{cell:>10}" for cell in cells), flush=True)


def print_summary(rows: dict[str, Row], names: list[str]) -> None:
    subject, *peers = names
    firsts = [[row[name].first_result for row in rows.values() if name in row] for name in names]
    print_line("to first result, median", [f"{median(times) * 1e3:.1f}" if times else "fails" for times in firsts])
    for peer in peers:
        if speeds := [speed(row, subject, [peer]) for row in rows.values() if peer in row]:
            print(f"speed against {peer}: geometric mean {geometric_mean(speeds):.2f}")
    best = {kernel: speed(row, subject, peers) for kernel, row in rows.items()}
    mean, worst = geometric_mean(best.values()), min(best, key=best.__getitem__)
    print(f"speed against the best peer: geometric mean {mean:.2f}, least {best[worst]:.2f} ({worst})")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("drivers", nargs="+", metavar="NAME=PATH[,VARIABLE=VALUE...]")
    parser.add_argument("--kernels", type=Path, default=KERNELS, help="a folder of kernels")
    parser.add_argument("--only", type=re.compile, default="", help="a regular expression on their names")
    parser.add_argument("--rounds", type=int, default=5, help="turns for each driver, of which the median counts")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="also draw the speeds, as SVG")
    options = parser.parse_args()
    paths = [path for path in sorted(options.kernels.glob("*.cl")) if options.only.search(path.stem)]
    if len({description.partition("=")[0] for description in options.drivers}) < max(2, len(options.drivers)):
        parser.error("needs two drivers or more, with different names")
    if not paths or options.rounds < 1:
        parser.error("needs at least one kernel and one round")

    rows: dict[str, Row] = {}
    with tempfile.TemporaryDirectory() as scratch:
        drivers = [Driver(description, scratch) for description in options.drivers]
        subject, *peers = names = [driver.name for driver in drivers]
        print_line("milliseconds", [*names, "speed"])
        for path in paths:
            try:
                row = rows[path.stem] = measure(path, drivers, options.rounds)
            except RuntimeError as error:
                print(f"{path.stem:24}FAILED: {error}", flush=True)
                continue
            cells = [f"{row[name].launch * 1e3:.2f}" if name in row else "fails" for name in names]
            print_line(path.stem, [*cells, f"{speed(row, subject, peers):.2f}"])
        for driver in drivers:
            driver.process.kill()
    if rows:
        print_summary(rows, names)
    if rows and options.chart:
        speeds = {kernel: speed(row, subject, peers) for kernel, row in rows.items()}
        options.chart.write_text(
            chart.draw(f"Speed of {subject} against the best of {', '.join(peers)}", speeds), "utf-8"
        )
    print(f"{len(rows)} of {len(paths)} kernels are right")
    return int(len(rows) < len(paths))


if __name__ == "__main__":
    sys.exit(main())
