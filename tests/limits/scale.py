#!/usr/bin/env python3
"""Shows how the time and memory of a build grow, on ever more copies of one of hashcat's kernels."""

import argparse
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from driver import measure

# Where Debian's package has them.
HASHCAT = Path("/usr/share/hashcat/OpenCL")
# What hashcat defines for a mask attack on MD5.
MACROS = f"""KERNEL_STATIC INCLUDE_PATH={HASHCAT} XM2S(x)=#x M2S(x)=XM2S(x) DEVICE_TYPE=2 LOCAL_MEM_TYPE=2 VECT_SIZE=1
    DGST_R0=0 DGST_R1=3 DGST_R2=2 DGST_R3=1 DGST_ELEM=4 KERN_TYPE=0 ATTACK_EXEC=11 ATTACK_KERN=3 ATTACK_MODE=3"""


def preprocessed() -> str:
    options = [f"-D{macro}" for macro in MACROS.split()]
    return subprocess.check_output(["cpp", "-P", "-undef", *options, "-xc", HASHCAT / "m00000_a3-pure.cl"], text=True)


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
    parser.add_argument("counts", type=int, nargs="+", metavar="copies")
    options = parser.parse_args()
    text = preprocessed()
    names = own_names(text)
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "main.cl")
        for count in options.counts:
            size = source.write_text("".join(renamed(text, names, f"_{copy}") for copy in range(count)))
            for call in ("clBuildProgram", "clCompileProgram"):
                succeeded, log, seconds, mib = measure(options.library, source, call == "clCompileProgram")
                if not succeeded:
                    sys.exit(log)
                print(f"{count:3} x {size / 1e6:5.1f} MB  {call:17}{seconds:6.2f} s {mib:5} MiB")
    return 0


if __name__ == "__main__":
    sys.exit(main())
