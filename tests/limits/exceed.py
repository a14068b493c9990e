#!/usr/bin/env python3
"""Passes each limit that docs/limits.md lists. The build must fail in under 1 GiB, and name that limit."""

import argparse
import re
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from driver import measure

PAGE = Path(__file__).resolve().parents[2] / "docs/limits.md"
MOST_MIB = 1024
# The densest programs that stay within the limit on tokens take the most memory before they pass another.
TOKENS = 6_290_000


def kernel(body: str) -> str:
    return f"kernel void test(global int *p, int x, float16 v) {{ {body} }}"


def doubling(levels: int, first: str, step: str = "#define M{n} M{last} M{last}") -> str:
    return "\n".join([first, *(step.format(n=n + 1, last=n) for n in range(levels)), ""])


def overloads(count: int) -> str:
    return "".join(f"__attribute__((overloadable)) void f(int (*)[{length}]);" for length in range(count))


def programs() -> Iterator[tuple[str, str]]:
    """Each with the limit that it passes. `empty.h` exists, and `main.cl` is the program itself."""
    yield "bytes of source, headers included", " " * (65 << 20)
    yield "nested includes", '#include "main.cl"'
    yield "included files", '#include "empty.h"\n' * 100_001
    yield "bytes in a name", "n" * 4097
    yield "levels of nesting in macro arguments or in a condition", "#define F(x) x\n" + "F(" * 300 + ")" * 300
    yield "levels of nesting in macro arguments or in a condition", "#if " + "(" * 300
    yield "steps of macro expansion", doubling(40, "#define M0") + "M40"
    yield "steps of macro expansion", "#define J(x) x##x\n#define F(x) J(x)\n" + "F(" * 40 + "a" + ")" * 40
    yield "tokens", doubling(40, "#define M0 ; ; ; ;") + "M40"
    yield "tokens", "#define F(x) x x x x\n" + "F(" * 20 + "a" + ")" * 20
    yield "bytes after preprocessing", doubling(40, f'#define M0 "{"s" * 10_000}"') + "M40"
    yield "levels of nesting", kernel("x = " + "(" * 100_000)
    yield "levels of nesting", kernel("~" * TOKENS + "x;")
    yield "levels of nesting", kernel("(int)" * (TOKENS // 3) + "x;")
    yield "levels of nesting", doubling(2000, "struct S0 { int a; };", "struct S{n} {{ struct S{last} a; }};")
    yield "pointer and array levels in a type", kernel("int " + "*" * 300 + "q;")
    yield "pointer and array levels in a type", kernel("int " + "*" * TOKENS + "q;")
    yield "overloads of a function", overloads(1100)
    yield "bytes of alignment", kernel("int a __attribute__((aligned(8192)));")
    yield "bytes in an object", kernel("int a[1 << 20][1 << 20];")
    yield "bytes of constant data", "constant int a[] = { [1 << 30] = 1 };"
    yield "operations", "constant char a[] = { [0 ... 1 << 30] = 1 };"
    yield "operations", kernel("int a[] = { [0 ... 4000000] = x };")
    yield "operations", kernel("x++;" * (TOKENS // 3))
    yield "operations", kernel("x = " * (TOKENS // 2) + "x;")
    yield "operations", kernel("if (x); else " * (TOKENS // 6) + ";")
    yield "operations", overloads(1000) + kernel("int a[1];" + "f(&a);" * 30_000)
    yield "instructions", kernel('printf("", v);' * 200_000)
    calls = doubling(30, "void f0() { barrier(0); }", "void f{n}() {{ f{last}(); f{last}(); }}")
    yield "instructions in a kernel after inlining", calls + kernel("f30();")
    yield "instructions in a kernel after inlining", kernel("x++;" * 780_000)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path, help="libferrocl_icd.so")
    library = parser.parse_args().library
    of_a_build = PAGE.read_text().split("\n## ")[1]
    rows = re.findall(r"^\| ([\d,]+) \| (.+?) \|", of_a_build, re.M)
    limits = {what: value.replace(",", "") for value, what in rows}
    untried, failures = set(limits), 0
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "empty.h").touch()
        source = Path(folder, "main.cl")
        for what, text in programs():
            source.write_text(text)
            outcome = measure(library, source)
            is_named = f"exceeds the limit of {limits[what]} {what}" in outcome.log
            passed = is_named and not outcome.succeeded and outcome.peak_mib < MOST_MIB
            print(f"{'ok' if passed else 'FAIL':4} {outcome.cpu_seconds:6.2f} s {outcome.peak_mib:5} MiB  {what}")
            if not passed:
                print(outcome.log[:500])
            failures += not passed
            untried.discard(what)
    for what in untried:
        print(f"FAIL no program passes the limit on {what}")
    return int(failures > 0 or len(untried) > 0)


if __name__ == "__main__":
    sys.exit(main())
