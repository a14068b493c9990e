#!/usr/bin/env python3
"""Shows how time and memory grow when a generated kernel is ten times as large.

    growth.py target/release/libferrocl_icd.so --tiers auto wide --only barriers

Each figure comes from a new process, and covers the source to the end of the first launch. Time is that of all
threads on the processor, and memory is what the peak gains. The second launch is timed apart. All tiers must give the
same results. Needs numpy, pyopencl and Linux.
"""

import argparse
import multiprocessing
import os
import re
import resource
import sys
import time
import warnings
import zlib
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyopencl as cl
from shapes import INPUT_LENGTH, LOCAL_SIZE, SHAPES, WORK_ITEMS

FACTOR = 10
# Smaller figures are mostly noise, and count as these.
LEAST_MIB = 1.0
LEAST_SECONDS = 0.001


class Cost(NamedTuple):
    seconds: float
    mib: float
    second_launch: float
    checksum: int


def peak_mib() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def run(source: str, environment: dict[str, str], pipe: Connection) -> None:
    os.environ.update(environment)
    warnings.simplefilter("ignore")
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue, flags = cl.CommandQueue(context), cl.mem_flags.COPY_HOST_PTR
    results = np.zeros(WORK_ITEMS, np.uint32)
    inputs = np.random.default_rng(0).integers(0, 2**16, INPUT_LENGTH, np.uint32)
    buffers = [cl.Buffer(context, flags, hostbuf=array) for array in (results, inputs)]

    def build(text: str) -> cl.Kernel:
        kernel = cl.Kernel(cl.Program(context, text).build(), "run")
        kernel.set_args(*buffers, np.uint32(3))
        return kernel

    def launch(kernel: cl.Kernel) -> float:
        cl.enqueue_nd_range_kernel(queue, kernel, (WORK_ITEMS,), (LOCAL_SIZE,))
        queue.finish()
        return time.process_time()

    # What a process pays only once would hide the growth.
    start, memory = launch(build(SHAPES["ladder"].source(2))), peak_mib()
    kernel = build(source)
    first, mib = launch(kernel), peak_mib() - memory
    second = launch(kernel)
    cl.enqueue_copy(queue, results, buffers[0])
    pipe.send(Cost(first - start, max(mib, LEAST_MIB), max(second - first, LEAST_SECONDS), zlib.crc32(results.data)))


def measure(source: str, environment: dict[str, str], rounds: int, patience: float) -> Cost | None:
    """The quickest round, or nothing if one fails or takes too long."""
    fork, costs = multiprocessing.get_context("fork"), []
    for _ in range(rounds):
        ours, theirs = fork.Pipe()
        process = fork.Process(target=run, args=(source, environment, theirs))
        process.start()
        theirs.close()
        try:
            if not ours.poll(patience):
                return None
            costs.append(ours.recv())
        except EOFError:
            return None
        finally:
            process.kill()
            process.join()
    return Cost(*min(costs))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library", type=Path, help="libferrocl_icd.so")
    parser.add_argument("--tiers", nargs="+", default=["auto", "quick", "wide"])
    parser.add_argument("--only", type=re.compile, default="", help="a regular expression on the shapes' names")
    parser.add_argument("--rounds", type=int, default=3, help="processes for each figure, of which the best counts")
    parser.add_argument("--patience", type=float, default=30, help="seconds after which a process is given up")
    parser.add_argument("--most", type=float, default=15, help="fail if anything grows more than so many times")
    options = parser.parse_args()
    names = [name for name in SHAPES if options.only.search(name)]
    if not names or options.rounds < 1 or not options.library.exists():
        parser.error("needs a driver, at least one shape and one round")

    failed = []
    print(f"{'':24}{'tier':6}{'size':>6}{'ms':>9}{'times':>7}{'MiB':>8}{'times':>7}{'again, ms':>11}{'times':>7}")
    for name in names:
        source, size = SHAPES[name]
        checksums = set()
        for tier in options.tiers:
            settings = {
                "OCL_ICD_VENDORS": str(options.library.resolve()),
                "FERROCL_TIER": tier,
                "PYOPENCL_NO_CACHE": "1",
            }
            small, large = (
                measure(source(n), settings, options.rounds, options.patience) for n in (size, FACTOR * size)
            )
            row = f"{name:24}{tier:6}{FACTOR * size:6}"
            if small is None or large is None:
                print(row, " failed, or was given up", flush=True)
                failed.append(f"{name}/{tier}")
                continue
            time, memory, again = (after / before for before, after in zip(small[:3], large[:3], strict=True))
            row += f"{large.seconds * 1e3:9.0f}{time:7.1f}{large.mib:8.0f}{memory:7.1f}"
            print(f"{row}{large.second_launch * 1e3:11.0f}{again:7.1f}", flush=True)
            checksums.add((small.checksum, large.checksum))
            if max(time, memory, again) > options.most:
                failed.append(f"{name}/{tier}")
        if len(checksums) > 1:
            sys.exit(f"{name}: the tiers give different results")
    print(f"{len(failed)} of {len(names) * len(options.tiers)} grow more than {options.most:g} times", *failed)
    return int(bool(failed))


if __name__ == "__main__":
    sys.exit(main())
