// fmod, remainder and remquo. All are exact.

// Below this, a rounded quotient is at most one too large, and ROUNDER can take its low bits.
#define SHORT_QUOTIENT_BITS (FRACTION_BITS - 2)
// How many low bits of the quotient `remquo` reports.
#define REMQUO_BITS 7

typedef struct {
    real quotient, remainder;
} division;

// Floored division of magnitudes with a short quotient.
static division divide_short(real dividend, real divisor) {
    real quotient = trunc(dividend / divisor), remainder = fma(-quotient, divisor, dividend);
    bool overshot = remainder < 0;
    division result;
    result.quotient = quotient - (overshot ? (real)1 : 0);
    remainder += overshot ? divisor : 0;
    result.remainder = dividend < divisor ? dividend : remainder;
    return result;
}

// Takes multiples of the divisor off the dividend until the quotient is short, and keeps the quotient's low bits.
__attribute__((noinline)) static real shorten_dividend(real dividend, real divisor) {
    if (dividend == REAL_INFINITY || divisor == 0) return REAL_NAN;
    while (dividend / divisor >= POWER_OF_TWO(SHORT_QUOTIENT_BITS)) {
        int shift = exponent_of(dividend) - exponent_of(divisor) - (SHORT_QUOTIENT_BITS - 1);
        dividend = divide_short(dividend, ldexp(divisor, max(shift, REMQUO_BITS))).remainder;
    }
    return dividend;
}

static division divide_down(real dividend, real divisor) {
    if (dividend / divisor >= POWER_OF_TWO(SHORT_QUOTIENT_BITS)) dividend = shorten_dividend(dividend, divisor);
    return divide_short(dividend, divisor);
}

static division divide_to_nearest_even(real dividend, real divisor) {
    division result = divide_down(dividend, divisor);
    real gap = divisor - result.remainder;
    bool odd = as_bits(result.quotient + ROUNDER) & 1;
    bool up = (result.remainder > gap) | ((result.remainder == gap) & odd);
    result.quotient += up ? (real)1 : 0;
    result.remainder -= up ? divisor : 0;
    return result;
}

real BUILT_IN(fmod)(real x, real y) { return FLIP_SIGN(divide_down(fabs(x), fabs(y)).remainder, as_bits(x)); }

real BUILT_IN(remainder)(real x, real y) {
    return FLIP_SIGN(divide_to_nearest_even(fabs(x), fabs(y)).remainder, as_bits(x));
}

int BUILT_IN(remquo_quotient)(real x, real y) {
    real quotient = divide_to_nearest_even(fabs(x), fabs(y)).quotient;
    int low_bits = (int)as_bits(quotient + ROUNDER) & ((1 << REMQUO_BITS) - 1), negated = -low_bits;
    return quotient != quotient ? 0 : HAS_SIGN(x) != HAS_SIGN(y) ? negated : low_bits;
}
