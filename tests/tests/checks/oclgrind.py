#!/usr/bin/env python3
"""Runs the cases in `cases/` on Oclgrind, and lists those on which it differs from what they expect of FerroCL.

tests/tests/checks/oclgrind.py target/debug/faults /usr/lib/oclgrind/liboclgrind-rt-icd.so
"""

import os
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

CASES = Path(__file__).resolve().parent / "cases"
SETTINGS = {
    "OCLGRIND_DATA_RACES": "1",
    "OCLGRIND_UNINITIALIZED": "1",
    "OCLGRIND_CHECK_API": "1",
    # Its optimiser erases some of the faults.
    "OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable -w",
}
SECONDS_ALLOWED = 60


def complaints(command: list[str]) -> str | None:
    """What Oclgrind prints, unless it cannot run the case."""
    try:
        run = subprocess.run(
            command, env=os.environ | SETTINGS, capture_output=True, errors="replace", timeout=SECONDS_ALLOWED
        )
    except subprocess.TimeoutExpired:
        return None
    return run.stderr.strip() if run.returncode == 0 and "FATAL ERROR" not in run.stderr else None


def verdict(faults: str, driver: str, case: Path) -> str:
    command = [faults, str(case), "--driver", driver]
    faulty, repaired = complaints(command), complaints([*command, "--repaired"])
    if faulty is None or repaired is None:
        return "cannot run"
    if repaired:
        return "false alarm"
    if not faulty:
        return "missed"
    lines = enumerate(case.read_text().splitlines(), 1)
    marked = {number for number, text in lines if re.search(r"// (finds|other side)", text)}
    named = {int(number) for number in re.findall(r"At line (\d+)", faulty)}
    return "same" if marked & named else "other line"


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    totals: Counter[tuple[str, str]] = Counter()
    for case in sorted(set(CASES.glob("*/*.cl")) - set(CASES.glob("features/*"))):
        outcome = verdict(sys.argv[1], sys.argv[2], case)
        totals[case.parent.name, outcome] += 1
        if outcome != "same":
            print(f"{outcome:12} {case.parent.name}/{case.stem}", flush=True)
    for (kind, outcome), count in sorted(totals.items()):
        print(f"{kind:8} {outcome:12} {count}")


if __name__ == "__main__":
    main()
