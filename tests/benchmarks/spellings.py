#!/usr/bin/env python3
"""Times each spelling of a computation against the best one, to find code that the compiler treats unevenly.

    spellings.py ferrocl=target/release/libferrocl_icd.so

A file in kernels/spellings starts with what its spellings share. Each `// spelling: NAME` begins one, which may state
a launch of its own. All must give the results of the first. Needs numpy and pyopencl.
"""

import argparse
import math
import re
import sys
import tempfile
from pathlib import Path
from statistics import median

from throughput import KERNELS, Driver, check

# A busy machine slows several spellings in a row, so each has its best of this many passes over them all.
PASSES = 2


def split(path: Path, folder: Path) -> list[Path]:
    """Writes each spelling as a kernel's file."""
    shared, *parts = re.split(r"^// spelling: (\w+)$", path.read_text("utf-8-sig"), flags=re.MULTILINE)
    files = [folder / f"{name}.cl" for name in parts[::2]]
    for file, source in zip(files, parts[1::2], strict=True):
        file.write_text(shared + source, "utf-8")
    return files


def measure(files: list[Path], driver: Driver, rounds: int) -> dict[str, float]:
    _, expected = driver.ask(files[0])
    seconds = {file.stem: math.inf for file in files}
    for file in files * PASSES:
        driver.ask(file)
        seconds[file.stem] = min(seconds[file.stem], median(driver.ask("time") for _ in range(rounds)))
        try:
            check(driver.ask("output"), expected, file)
        except RuntimeError as error:
            sys.exit(f"{file.stem}: {error}")
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("driver", metavar="NAME=PATH[,VARIABLE=VALUE...]")
    parser.add_argument("--only", type=re.compile, default="", help="a regular expression on the computations' names")
    parser.add_argument("--rounds", type=int, default=9, help="turns for each spelling, of which the median counts")
    parser.add_argument("--most", type=float, default=2, help="fail if a spelling is more than so many times as slow")
    options = parser.parse_args()
    paths = [path for path in sorted(KERNELS.with_name("spellings").glob("*.cl")) if options.only.search(path.stem)]
    if not paths or options.rounds < 1:
        parser.error("needs at least one computation and one round")

    slowdowns = {}
    with tempfile.TemporaryDirectory() as scratch:
        driver = Driver(options.driver, scratch)
        print(f"{'':40}{'ms':>8}  times the best")
        for path in paths:
            seconds = measure(split(path, Path(scratch)), driver, options.rounds)
            for spelling, time in seconds.items():
                name = f"{path.stem}/{spelling}"
                slowdowns[name] = time / min(seconds.values())
                print(f"{name:40}{time * 1e3:8.2f}{slowdowns[name]:8.2f}", flush=True)
        driver.process.kill()
    slow = [name for name, slowdown in slowdowns.items() if slowdown > options.most]
    print(f"{len(slow)} of {len(slowdowns)} spellings are more than {options.most:g} times as slow as the best", *slow)
    return int(bool(slow))


if __name__ == "__main__":
    sys.exit(main())
