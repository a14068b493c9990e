#!/usr/bin/env python3
"""Derives every constant and polynomial of the math library. Needs mpmath.

Rewrites `library/math/float_constants.h` and `library/math/double_constants.h`.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

mp.mp.prec = 320

Real = Any  # mpmath has no type stubs.
Function = Callable[[Real], Real]

GRID_POINTS = 600
# Longer polynomials run as two interleaved chains, which halves their latency for one more multiplication.
LONGEST_SINGLE_CHAIN = 10


@dataclass(frozen=True)
class Format:
    """An IEEE 754 binary format."""

    name: str
    precision: int
    exponent_bits: int
    suffix: str

    def round(self, value: Real) -> Real:
        with mp.workprec(self.precision):
            return +value

    def literal(self, value: Real) -> str:
        digits, exponent = float(self.round(value)).hex().split("p")
        return f"{digits.rstrip('0').rstrip('.')}p{exponent}{self.suffix}"


FLOAT = Format("float", 24, 8, "f")
DOUBLE = Format("double", 53, 11, "")


@dataclass(frozen=True)
class Polynomial:
    """A minimax approximation of `target`; `weight` turns its error into the relative error of the final result."""

    name: str
    meaning: str
    target: Function
    weight: Function
    interval: tuple[Real, Real]
    degrees: dict[Format, int]


def degrees(for_float: int, for_double: int) -> dict[Format, int]:
    return {FLOAT: for_float, DOUBLE: for_double}


def polynomials() -> Iterator[Polynomial]:
    # Argument reductions round, so each interval is a little wider than the ideal one.
    half = mp.mpf("0.5005")
    log_interval = (mp.sqrt(0.5) - 1, mp.sqrt(2) - 1)
    atanh_interval = (0, (3 - mp.sqrt(8)) ** 2)
    octant_interval = (0, (mp.pi / 4 * 1.02) ** 2)

    def odd_tail(
        name: str, function: Function, interval: tuple[Real, Real], by_format: dict[Format, int]
    ) -> Polynomial:
        return Polynomial(
            name.upper(),
            f"{name}(r) = r + r^3 P(r^2)",
            lambda z: (function(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
            lambda z: z * mp.sqrt(z) / function(mp.sqrt(z)),
            interval,
            by_format,
        )

    def power(name: str, base: int, by_format: dict[Format, int]) -> Polynomial:
        reach = half * mp.log(2, base)
        return Polynomial(
            name,
            f"{base}^r = 1 + r P(r)",
            lambda r: (base**r - 1) / r,
            lambda r: r / base**r,
            (-reach, reach),
            by_format,
        )

    yield Polynomial(
        "EXP",
        "e^r = 1 + r + r^2 P(r)",
        lambda r: (mp.expm1(r) - r) / r**2,
        lambda r: r**2 / mp.expm1(r),
        (-half * mp.ln2, half * mp.ln2),
        degrees(4, 9),
    )
    yield power("EXP2", 2, degrees(5, 10))
    yield power("EXP10", 10, degrees(5, 10))
    yield power("NATIVE_EXP2", 2, {FLOAT: 4})
    yield Polynomial(
        "LOG",
        "log(1 + f) = f + f^2 P(f)",
        lambda f: (mp.log1p(f) - f) / f**2,
        lambda f: f**2 / mp.log1p(f),
        log_interval,
        {FLOAT: 8},
    )
    yield Polynomial(
        "LOG",
        "log((1 + s) / (1 - s)) = 2s + s^3 P(s^2)",
        lambda z: 2 * (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1) / z,
        lambda z: z / 2,
        atanh_interval,
        {DOUBLE: 6},
    )
    yield Polynomial(
        "EXTENDED_LOG",
        "atanh(s) = s + s^3 / 3 + s^5 P(s^2)",
        lambda z: (mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 1 - z / 3) / z**2,
        lambda z: z**2,
        atanh_interval,
        degrees(2, 6),
    )
    yield Polynomial(
        "CBRT",
        "cbrt(1 + f) = P(f), to half the precision",
        lambda f: mp.cbrt(1 + f),
        lambda f: 1 / mp.cbrt(1 + f),
        log_interval,
        degrees(4, 9),
    )
    yield odd_tail("sin", mp.sin, octant_interval, degrees(2, 5))
    yield Polynomial(
        "COS",
        "cos(r) = 1 + r^2 P(r^2)",
        lambda z: (mp.cos(mp.sqrt(z)) - 1) / z,
        lambda z: z / mp.cos(mp.sqrt(z)),
        octant_interval,
        degrees(3, 6),
    )
    yield odd_tail("asin", mp.asin, (0, 0.25), degrees(4, 11))
    yield odd_tail("atan", mp.atan, (0, 1), degrees(7, 18))
    yield odd_tail("sinh", mp.sinh, (0, 1), degrees(2, 6))
    yield Polynomial(
        "ERF",
        "erf(x) = x + x P(x^2)",
        lambda z: mp.erf(mp.sqrt(z)) / mp.sqrt(z) - 1,
        lambda z: mp.sqrt(z) / mp.erf(mp.sqrt(z)),
        (0, 1),
        degrees(5, 11),
    )
    for number_format, limit, degree in (FLOAT, 4, 5), (DOUBLE, 6, 15):
        yield Polynomial(
            "ERF_COMPLEMENT",
            "erf(1 + u) = 1 - 2^P(u)",
            lambda u: mp.log(mp.erfc(1 + u), 2),
            lambda u: mp.erfc(1 + u) * mp.ln2,
            (0, limit - 1),
            {number_format: degree},
        )
    yield Polynomial(
        "RECIPROCAL_GAMMA",
        "1 / gamma(1 + w) = 1 + w (w - 1) P(w)",
        lambda w: (mp.rgamma(1 + w) - 1) / (w * (w - 1)),
        lambda w: w * (w - 1) / (mp.rgamma(1 + w) - 1),
        (0, 1),
        degrees(6, 13),
    )
    yield Polynomial(
        "STIRLING",
        "gamma(a) = a^(a - 1/2) e^-a P(1 / a)",
        lambda t: mp.exp(mp.loggamma(1 / t) + (1 / t - 0.5) * mp.log(t) + 1 / t),
        lambda _: 1 / mp.sqrt(2 * mp.pi),
        (0, 0.5),
        degrees(5, 15),
    )


def alternating_peaks(errors: list[Real], count: int) -> list[int]:
    """The indices of `count` largest errors of alternating sign."""
    peaks = [0]
    for index, error in enumerate(errors):
        if (error > 0) != (errors[peaks[-1]] > 0):
            peaks.append(index)
        elif abs(error) > abs(errors[peaks[-1]]):
            peaks[-1] = index
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def chebyshev_grid(low: Real, high: Real) -> list[Real]:
    return [low + (high - low) * mp.sinpi(mp.mpf(i + 0.5) / (2 * GRID_POINTS)) ** 2 for i in range(GRID_POINTS)]


def powers(x: Real, first: int, last: int) -> list[Real]:
    return [x**k for k in range(first, last + 1)]


def minimax(basis: list[list[Real]], targets: list[Real], weights: list[Real]) -> tuple[list[Real], Real]:
    """Remez's exchange, with one entry of each argument per grid point. Returns the coefficients and the error."""
    count = len(basis[0]) + 1
    nodes = [int((i + 0.6) * GRID_POINTS / (count + 0.5)) for i in range(count)]
    while True:
        rows = [[*basis[i], (-1) ** row / weights[i]] for row, i in enumerate(nodes)]
        *coefficients, level = mp.lu_solve(rows, [targets[i] for i in nodes])
        errors = [(mp.fdot(coefficients, terms) - y) * weight for terms, y, weight in zip(basis, targets, weights)]
        worst = max(map(abs, errors))
        if worst < abs(level) * 1.001:
            return coefficients, worst
        nodes = alternating_peaks(errors, count)


def chain(literals: list[str], variable: str) -> str:
    """Horner's rule as nested `mad`s, highest coefficient first, three to a line."""
    text = "mad(" * (len(literals) - 1) + literals[-1]
    for index, literal in enumerate(reversed(literals[:-1])):
        text += (", \\\n        " if index % 3 == 0 else ", ") + f"{variable}, {literal})"
    return text


def macro(name: str, coefficients: list[Real], number_format: Format) -> str:
    literals = [number_format.literal(coefficient) for coefficient in coefficients]
    if len(literals) <= LONGEST_SINGLE_CHAIN:
        body = chain(literals, "x")
    else:
        body = f"mad({chain(literals[1::2], '(x) * (x)')}, x, \\\n    {chain(literals[::2], '(x) * (x)')})"
    return f"#define {name}(x) \\\n    {body}\n"


def describe(meaning: str, interval: tuple[Real, Real], error: Real) -> str:
    low, high = (f"{float(end):.4g}" for end in interval)
    return f"// {meaning}. Fitted on [{low}, {high}], error 2^{float(mp.log(error, 2)):.1f}.\n"


def polynomial_macro(polynomial: Polynomial, number_format: Format) -> str:
    grid = chebyshev_grid(*polynomial.interval)
    coefficients, error = minimax(
        [powers(x, 0, polynomial.degrees[number_format]) for x in grid],
        [polynomial.target(x) for x in grid],
        [abs(polynomial.weight(x)) for x in grid],
    )
    comment = describe(polynomial.meaning, polynomial.interval, error)
    return comment + macro(f"{polynomial.name}_POLYNOMIAL", coefficients, number_format)


def erfc_macros(number_format: Format) -> str:
    """The one rational approximation. Loeb's method makes it linear by weighting with the previous denominator."""
    limit, degree = {FLOAT: (11, 4), DOUBLE: (28, 9)}[number_format]
    # Even spacing in x / (x + 3) puts the points where the function bends.
    grid = [3 * u / (1 - u) for u in chebyshev_grid(0, mp.mpf(limit) / (limit + 3))]
    values = [mp.erfc(x) * mp.exp(x * x) for x in grid]
    basis = [powers(x, 1, degree) + [-y * term for term in powers(x, 1, degree + 1)] for x, y in zip(grid, values)]
    denominators = [(1 + x / 3) ** (degree + 1) for x in grid]
    for _ in range(4):
        weights = [1 / (y * denominator) for y, denominator in zip(values, denominators)]
        coefficients, error = minimax(basis, [y - 1 for y in values], weights)
        denominators = [1 + mp.fdot(coefficients[degree:], powers(x, 1, degree + 1)) for x in grid]
    return (
        describe("erfc(x) = e^(-x^2) N(x) / D(x)", (0, limit), error)
        + macro("ERFC_NUMERATOR", [1, *coefficients[:degree]], number_format)
        + macro("ERFC_DENOMINATOR", [1, *coefficients[degree:]], number_format)
    )


def truncate(value: Real, bits: int) -> Real:
    unit = mp.ldexp(1, mp.frexp(value)[1] - bits)
    return mp.floor(value / unit) * unit


def constants(number_format: Format) -> Iterator[tuple[str, dict[str, Real]]]:
    """Groups of named constants, each with its comment."""
    yield (
        "Rounded to nearest.",
        {
            "PI": mp.pi,
            "INVERSE_PI": 1 / mp.pi,
            "SQRT_HALF": mp.sqrt(0.5),
            "INVERSE_SQRT_E": mp.exp(-0.5),
            "LN_2": mp.ln2,
            "LOG2_E": 1 / mp.ln2,
            "LOG2_10": mp.log(10, 2),
            "LOG10_E": 1 / mp.ln10,
            "CBRT_2": mp.cbrt(2),
            "CBRT_HALF": mp.cbrt(0.5),
            "THIRD": mp.mpf(1) / 3,
            "THIRD_TAIL": mp.mpf(1) / 3 - number_format.round(mp.mpf(1) / 3),
        },
    )
    split: dict[str, Real] = {}
    for name, value in ("LN_2", +mp.ln2), ("LOG10_2", mp.log10(2)):
        head = truncate(value, number_format.precision - number_format.exponent_bits)
        split |= {f"{name}_HEAD": head, f"{name}_TAIL": value - head}
    yield "A head is so short that its product with any exponent is exact.", split
    head = truncate(mp.pi / 2, number_format.precision)
    middle = truncate(mp.pi / 2 - head, number_format.precision)
    yield (
        "All three parts are positive, so that reducing -0 gives -0.",
        {"HALF_PI_HEAD": head, "HALF_PI_MIDDLE": middle, "HALF_PI_TAIL": mp.pi / 2 - head - middle},
    )


def two_over_pi_macro() -> str:
    count = 20  # The largest exponent, a window of 192 bits, and the integer part.
    with mp.workprec(64 * count + 64):
        bits = int(mp.ldexp(2 / mp.pi, 64 * (count - 1)))
    words = [f"0x{bits >> 64 * (count - 1 - i) & (1 << 64) - 1:016x}UL" for i in range(count)]
    lines = ", \\\n    ".join(", ".join(words[i : i + 4]) for i in range(0, count, 4))
    return f"// The bits of 2 / pi. The first word is its integer part.\n#define TWO_OVER_PI_WORDS \\\n    {lines}\n"


def header(number_format: Format) -> str:
    sections = [f"// Constants and minimax polynomials for `{number_format.name}`. Written by derive_constants.py.\n"]
    for comment, group in constants(number_format):
        lines = (f"#define {name} {number_format.literal(value)}\n" for name, value in group.items())
        sections.append(f"// {comment}\n{''.join(lines)}")
    sections += [polynomial_macro(each, number_format) for each in polynomials() if number_format in each.degrees]
    sections.append(erfc_macros(number_format))
    if number_format == DOUBLE:
        sections.append(two_over_pi_macro())
    return "\n".join(sections)


def main() -> None:
    folder = Path(__file__).resolve().parent.parent / "library" / "math"
    for number_format in FLOAT, DOUBLE:
        (folder / f"{number_format.name}_constants.h").write_text(header(number_format), encoding="utf-8")


if __name__ == "__main__":
    main()
