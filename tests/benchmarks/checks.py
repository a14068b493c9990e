#!/usr/bin/env python3
"""Measures what checked runs cost, in processor time, and fails if a benchmark kernel has a finding.

    checks.py target/release/libferrocl_icd.so --oclgrind /usr/lib/oclgrind/liboclgrind-rt-icd.so

Each kernel and setting has a process of its own, with one thread. Needs numpy and pyopencl.
"""

import argparse
import multiprocessing
import os
import re
import sys
import tempfile
import time
import warnings
from pathlib import Path
from statistics import geometric_mean

from throughput import KERNELS, print_line
from workload import Workload

FERROCL = {
    "quick": {"FERROCL_TIER": "quick"},
    "bounds": {"FERROCL_CHECK": "bounds"},
    "all": {"FERROCL_CHECK": "all"},
}
OCLGRIND = {"OCLGRIND_DATA_RACES": "1", "OCLGRIND_UNINITIALIZED": "1", "OCLGRIND_MAX_ERRORS": "0"}
ONE_THREAD = {"FERROCL_THREADS": "1", "OCLGRIND_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
REPEAT_SECONDS = 0.3


def best_time(path: Path, share: int, environment: dict[str, str]) -> float:
    os.environ.update(environment | ONE_THREAD | {"PYOPENCL_NO_CACHE": "1"})
    warnings.simplefilter("ignore")
    import pyopencl  # Only now, since the loader reads the environment.

    times: list[float] = []

    class Share(Workload):
        def launch(self) -> float:
            (*inner, outer), local = self.sizes
            step = local[-1] if local else 1
            size = (*inner, max(outer // share // step, 1) * step)
            start = time.process_time()
            pyopencl.enqueue_nd_range_kernel(self.queue, self.kernel, size, local).wait()
            times.append(time.process_time() - start)
            return times[-1]

    context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1])
    workload = Share(pyopencl, pyopencl.CommandQueue(context), path)
    # FerroCL compiles during its first launches, and an interpreter has nothing to gain from a second.
    while "FERROCL_CHECK_REPORT" in environment and sum(times[1:]) < REPEAT_SECONDS:
        workload.launch()
    return min(times)


def measure(path: Path, share: int, environment: dict[str, str], timeout: float) -> float | None:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        try:
            return pool.apply_async(best_time, (path, share, environment)).get(timeout)
        except multiprocessing.TimeoutError:
            return None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("driver", type=Path, help="FerroCL's library")
    parser.add_argument("--oclgrind", type=Path, help="Oclgrind's library for the ICD loader")
    parser.add_argument("--kernels", type=Path, default=KERNELS, help="a folder of kernels")
    parser.add_argument("--only", type=re.compile, default="", help="a regular expression on their names")
    parser.add_argument("--share", type=int, default=1, metavar="N", help="launches only the first Nth of each range")
    parser.add_argument("--timeout", type=float, default=600, help="the seconds after which a run is left out")
    options = parser.parse_args()

    with tempfile.NamedTemporaryFile("r") as report:
        ours = {"OCL_ICD_VENDORS": str(options.driver.resolve(strict=True)), "FERROCL_CHECK_REPORT": report.name}
        settings = {name: ours | setting for name, setting in FERROCL.items()}
        if options.oclgrind:
            settings["oclgrind"] = OCLGRIND | {"OCL_ICD_VENDORS": str(options.oclgrind.resolve(strict=True))}
        print_line("milliseconds", list(settings))
        rows = []
        for path in sorted(options.kernels.glob("*.cl")):
            if options.only.search(path.stem):
                row = {name: measure(path, options.share, each, options.timeout) for name, each in settings.items()}
                print_line(path.stem, [f"{seconds * 1e3:.2f}" if seconds else "fails" for seconds in row.values()])
                rows.append({name: seconds for name, seconds in row.items() if seconds})
        findings = len(report.readlines())

    for slower, faster in [("bounds", "quick"), ("all", "quick"), ("oclgrind", "all")]:
        if ratios := [row[slower] / row[faster] for row in rows if {slower, faster} <= row.keys()]:
            mean, spread = geometric_mean(ratios), f"{min(ratios):.2f} to {max(ratios):.2f}"
            print(f"{slower} / {faster}: geometric mean {mean:.2f}, from {spread}, on {len(ratios)} kernels")
    print(f"{findings} findings")
    return int(findings > 0 or not rows or any(not FERROCL.keys() <= row.keys() for row in rows))


if __name__ == "__main__":
    sys.exit(main())
