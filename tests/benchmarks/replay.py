#!/usr/bin/env python3
"""Compares a replay of 1,000 small launches from a command buffer with enqueuing them one by one.

    replay.py target/release/libferrocl_icd.so

Times are microseconds for each launch. It fails if a replay is not twice as fast.
Needs a C compiler and Debian's ocl-icd-opencl-dev.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

MIN_SPEED_UP = 2


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("driver")
    env = dict(os.environ, OCL_ICD_VENDORS=os.path.abspath(parser.parse_args().driver))
    with tempfile.TemporaryDirectory() as scratch:
        probe = f"{scratch}/replay"
        subprocess.run(["cc", "-O2", Path(__file__).with_suffix(".c"), "-o", probe, "-lOpenCL"], check=True)
        text = subprocess.run([probe], env=env, check=True, stdout=subprocess.PIPE, text=True, timeout=120).stdout

    has_passed = True
    print(f"{'':8}{'enqueued':>10}{'replayed':>10}  times faster")
    for kernel, *times in map(str.split, text.splitlines()):
        enqueued, replayed = map(float, times)
        has_passed &= enqueued >= MIN_SPEED_UP * replayed
        print(f"{kernel:8}{enqueued:10.3f}{replayed:10.3f}{enqueued / replayed:10.1f}")
    return int(not has_passed)


if __name__ == "__main__":
    sys.exit(main())
