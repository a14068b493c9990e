#!/usr/bin/env python3
"""Shows what a short launch pays for a device with many threads, on a machine of any size.

    threads.py target/release/libferrocl_icd.so

Each kernel of threads.c is sized to take 20 microseconds on one thread, and is then run with FERROCL_THREADS=2 and 64,
in turns. It fails if 64 threads take more than 1.5 times as long, or if a launch wakes more than two of them.
Needs a C compiler and Debian's ocl-icd-opencl-dev.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

KERNELS = ("stream", "loop")
THREADS = (2, 64)
MAX_SLOWDOWN = 1.5
MAX_WAKEUPS = 2


def measure(probe: str, driver: str, kernel: str, items: int, threads: int) -> dict[str, float]:
    env = dict(os.environ, OCL_ICD_VENDORS=os.path.abspath(driver), FERROCL_THREADS=str(threads))
    command = [probe, kernel, str(items)]
    text = subprocess.run(command, env=env, check=True, stdout=subprocess.PIPE, text=True, timeout=120).stdout
    return {name: float(value) for name, value in map(str.split, text.splitlines())}


def items_for(probe: str, driver: str, kernel: str, microseconds: float) -> int:
    items = 1 << 13
    for _ in range(3):
        scaled = items * microseconds / measure(probe, driver, kernel, items, threads=1)["waited_us"]
        items = max(1, round(scaled / 64)) * 64
    return items


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("driver")
    parser.add_argument("--microseconds", type=float, default=20)
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()

    has_passed = True
    print(" " * 20 + "".join(f"{f'{threads} threads':>12}" for threads in THREADS))
    with tempfile.TemporaryDirectory() as scratch:
        probe = f"{scratch}/threads"
        subprocess.run(["cc", "-O2", Path(__file__).with_suffix(".c"), "-o", probe, "-lOpenCL"], check=True)
        for kernel in KERNELS:
            items = items_for(probe, options.driver, kernel, options.microseconds)
            turns = [[measure(probe, options.driver, kernel, items, n) for n in THREADS] for _ in range(options.rounds)]
            for figure in turns[0][0]:
                few, many = (statistics.median(run[figure] for run in runs) for runs in zip(*turns, strict=True))
                has_passed &= many <= (MAX_WAKEUPS if figure == "wakeups" else MAX_SLOWDOWN * few)
                print(f"{kernel:8}{figure:12}{few:12.2f}{many:12.2f}", flush=True)
    return int(not has_passed)


if __name__ == "__main__":
    sys.exit(main())
