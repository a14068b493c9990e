#!/usr/bin/env python3
"""Shows how the time and memory of a build grow, on ever more copies of one preprocessed source."""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from driver import measure

RUNS = 3


def renamed(text: str, names: set[str], suffix: str) -> str:
    return re.sub(r"\w+", lambda word: word[0] + suffix if word[0] in names else word[0], text)


def own_names(text: str) -> set[str]:
    """The functions, tags, types, enumerators and constants that the source declares, going by its layout."""
    patterns = [
        r"^[\w *]+[ *](\w+) *\([^;{]*\)\s*\{",
        r"\b(?:struct|union|enum) (\w+)",
        r"^(?:typedef [\w ]+|\}) (\w+);",
        r"^ *([A-Z]\w*) *= *[^;\n]*$",
        r"^ *__constant [\w ]* (\w+)\[",
    ]
    return {name for pattern in patterns for name in re.findall(pattern, text, re.M)} - {"if", "for", "while", "switch"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libferrocl_icd.so")
    parser.add_argument("source", type=Path)
    parser.add_argument("counts", type=int, nargs="+", metavar="copies")
    options = parser.parse_args()
    text = options.source.read_text()
    names = own_names(text)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "main.cl")
        for count in options.counts:
            size = source.write_text("".join(renamed(text, names, f"_{copy}") for copy in range(count)))
            for call in ("clBuildProgram", "clCompileProgram"):
                outcomes = [measure(options.library, source, call == "clCompileProgram") for _ in range(RUNS)]
                best = min(outcomes, key=lambda outcome: outcome.cpu_seconds)
                if not best.succeeded:
                    sys.exit(best.log)
                print(
                    f"{count:3} copies {size / 1e6:5.1f} MB  {call:17}{best.cpu_seconds:6.3f} s {best.peak_mib:5} MiB"
                )
    return 0


if __name__ == "__main__":
    sys.exit(main())
