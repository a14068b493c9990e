"""Kernels in the shapes that generators write, at any size.

Each defines `run(global uint *out, global const uint *in, uint n)`, is free of races, and does work in proportion to
its size at most. `in` has `INPUT_LENGTH` numbers below 2**16, and `n` is 3.
"""

from collections.abc import Callable
from typing import NamedTuple

WORK_ITEMS = 256
LOCAL_SIZE = 64
INPUT_LENGTH = 2 * WORK_ITEMS


class Shape(NamedTuple):
    source: Callable[[int], str]
    # The smaller of the two sizes that are compared.
    size: int


SHAPES: dict[str, Shape] = {}


def shape(size: int) -> Callable[[Callable[[int], str]], Callable[[int], str]]:
    def register(source: Callable[[int], str]) -> Callable[[int], str]:
        SHAPES[source.__name__] = Shape(source, size)
        return source

    return register


def kernel(body: str, helpers: str = "") -> str:
    return f"""{helpers}
kernel void run(global uint *out, global const uint *in, uint n) {{
    local uint tile[{LOCAL_SIZE}];
    uint i = get_global_id(0), l = get_local_id(0), a = in[i], x = i;
{body}
    out[i] = x;
}}"""


def lines(count: int, line: Callable[[int], str]) -> str:
    return "\n".join(map(line, range(count)))


def load(k: int) -> str:
    return f"in[i + {k % WORK_ITEMS}]"


def exchange(k: int) -> str:
    """Every other one writes the tile, and those between read it."""
    return f"x += tile[(l + {k}) % {LOCAL_SIZE}];" if k % 2 else f"tile[l] = x ^ {k};"


BARRIER = "barrier(CLK_LOCAL_MEM_FENCE);"


@shape(400)
def ladder(size: int) -> str:
    return kernel(lines(size, lambda k: f"if (a < {k * 2**16 // size}) x = {load(k)} * {k}; else") + " x = 0;")


@shape(200)
def ladder_in_a_loop(size: int) -> str:
    def arm(k: int) -> str:
        return f"if (x == {k} || {load(k)} == a + 1) {{ uint t; if (a & {k}) t = {load(k + 1)}; else t = j; x += t; }}"

    return kernel(f"for (uint j = 0; j < n; j++) {{ {lines(size, lambda k: arm(k) + ' else')} x++; }}")


@shape(400)
def early_returns(size: int) -> str:
    return kernel(lines(size, lambda k: f"x += {load(k)}; if (x % 8192 == {k}) {{ out[i] = {k}; return; }}"))


@shape(400)
def conditions_in_a_row(size: int) -> str:
    return kernel("uint s = a;" + lines(size, lambda k: f"if (s & 1) {{ x += {load(k)}; s = 2; }} else s = {k};"))


@shape(400)
def selections(size: int) -> str:
    return kernel(lines(size, lambda k: f"if (x & {k + 1}) x = x * 3 + {k}; else x ^= a;"))


@shape(400)
def switch(size: int) -> str:
    return kernel(f"switch (a % {size}) {{ {lines(size, lambda k: f'case {k}: x = {load(k)} * {k}; break;')} }}")


@shape(400)
def falling_switch(size: int) -> str:
    return kernel(f"switch (a % {size}) {{ {lines(size, lambda k: f'case {k}: x = x * 3 + {load(k)};')} }}")


@shape(200)
def state_machine(size: int) -> str:
    """Its cycles have several entries."""

    def state(k: int) -> str:
        return f"a{k}: x += 4 * {load(k)}; b{k}: if (x++ % 4 == 1) goto a{k}; if (x & 8) goto b{k + 1};"

    return kernel(f"if (a & 1) goto b0; {lines(size, state)} b{size}:;")


@shape(400)
def and_chain(size: int) -> str:
    return kernel(f"if ({lines(size, lambda k: f'{load(k)} != a + {k + 1} &&')} n) x = a;")


@shape(1000)
def straight_line(size: int) -> str:
    return kernel(lines(size, lambda k: f"x = (x ^ x >> {k % 31 + 1}) * {2 * k + 3} + {load(k)};"))


def declare_locals(size: int) -> str:
    return lines(size, lambda k: f"uint v{k} = x = x * {2 * k + 3} + a;")


@shape(500)
def locals_at_once(size: int) -> str:
    return kernel(declare_locals(size) + lines(size, lambda k: f"x = x * 3 ^ v{k};"))


@shape(300)
def locals_across_branches(size: int) -> str:
    return kernel(declare_locals(size) + lines(size, lambda k: f"if (x & 4) x += {load(k)}; x ^= v{k};"))


@shape(100)
def locals_across_barriers(size: int) -> str:
    return kernel(declare_locals(size) + lines(size, lambda k: f"{exchange(k)} {BARRIER} x ^= v{k};"))


@shape(100)
def loops_in_a_row(size: int) -> str:
    def loop(k: int) -> str:
        return f"{{ uint sum = 0; for (uint j = 0; j < n; j++) sum = sum * {2 * k + 3} + x + in[j]; x = sum; }}"

    return kernel(lines(size, loop))


@shape(100)
def divergent_loops(size: int) -> str:
    return kernel(lines(size, lambda k: f"for (uint j = x % 4; j < n; j++) x += in[i + j] ^ {k};"))


@shape(50)
def nested_conditions(size: int) -> str:
    opening = lines(size, lambda k: f"if (x % 1024 != {k}) {{ x += {load(k)};")
    return kernel(opening + lines(size, lambda k: f"x ^= {load(k)}; }}"))


@shape(30)
def nested_loops(size: int) -> str:
    opening = lines(size, lambda k: f"for (uint j{k} = 2; j{k} < n; j{k}++) {{ x += in[i + j{k}];")
    return kernel(opening + lines(size, lambda k: f"x = x * 3 + {k}; }}"))


@shape(200)
def barriers(size: int) -> str:
    return kernel(lines(size, lambda k: f"{exchange(k)} {BARRIER}"))


@shape(100)
def conditional_barriers(size: int) -> str:
    return kernel(lines(size, lambda k: f"if (n < {k + 9}) {{ {exchange(k)} {BARRIER} }} x += a;"))


@shape(100)
def unproved_barriers(size: int) -> str:
    """No compiler can tell that the whole group takes each."""
    return kernel(lines(size, lambda k: f"if (a < {2**16 + k}) {{ {exchange(k)} {BARRIER} }} x += a;"))


@shape(400)
def call_depth(size: int) -> str:
    chain = lines(size, lambda k: f"uint f{k + 1}(uint x, uint a) {{ return f{k}(x * 3 + {k}, a) ^ a; }}")
    return kernel(f"x = f{size}(x, a);", "uint f0(uint x, uint a) { return x; }" + chain)


@shape(100)
def forking_calls(size: int) -> str:
    """Each function calls the next in two places, so they cannot all be inlined."""
    chain = lines(size, lambda k: f"uint f{k + 1}(uint x, uint n) {{ return n ? f{k}(x + {k}, n) : f{k}(x * 3, 1); }}")
    return kernel(f"x = f{size}(a, n);", "uint f0(uint x, uint n) { return x; }" + chain)


@shape(200)
def many_functions(size: int) -> str:
    def function(k: int) -> str:
        steps = lines(4, lambda j: f"x = (x ^ x >> {j + 3}) * {2 * k + 3} + a;")
        return f"uint f{k}(uint x, uint a) {{ {steps} return x; }}"

    return kernel(lines(size, lambda k: f"x = f{k}(x, a) + f{k}(a, x);"), lines(size, function))


@shape(5)
def conditional_barriers_in_a_loop(size: int) -> str:
    """Work-items resume in the middle of the loop, with many values."""
    values = lines(40, lambda k: f"uint v{k} = {load(k)};")
    steps = lines(size, lambda k: f"if (in[{k}] & 1) {{ out[i] += v{k % 40}; {BARRIER} }}")
    total = " + ".join(f"v{k}" for k in range(40))
    return kernel(f"{values} for (uint j = 0; j < n; j++) {{ {steps} if (a == 1 << 16) return; }} x = {total};")
