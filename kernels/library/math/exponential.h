// Exponentials. Each writes its result as 2^n times a polynomial of a small remainder r.

static real exp_near_zero(real r) { return mad(mad(EXP_POLYNOMIAL(r), r, (real)1), r, (real)1); }

// x - n log(2), where the first step is exact.
static real subtract_ln_2(real x, real n) { return mad(n, -LN_2_TAIL, mad(n, -LN_2_HEAD, x)); }

// 2^shift e^x, which may be finite where e^x is not.
static real shifted_exp(real x, real shift) {
    x = clamp_magnitude(x, EXP_LIMIT);
    real rounder = SCALE_ROUNDER + shift, rounded = mad(x, LOG2_E, rounder);
    return scale(exp_near_zero(subtract_ln_2(x, rounded - rounder)), rounded);
}

// factor e^x. The tail of x must be small beside 1 wherever the result is in range.
static real extended_exp(extended x, real factor) {
    real head = clamp_magnitude(x.head, EXP_LIMIT), tail = head == x.head ? x.tail : 0;
    real rounded = mad(head, LOG2_E, SCALE_ROUNDER), n = rounded - SCALE_ROUNDER;
    return scale(exp_near_zero(mad(n, -LN_2_HEAD, head) + mad(n, -LN_2_TAIL, tail)) * factor, rounded);
}

real BUILT_IN(exp)(real x) { return shifted_exp(x, 0); }

real BUILT_IN(exp2)(real x) {
    x = clamp_magnitude(x, EXP_LIMIT * 3 / 2);
    real rounded = x + SCALE_ROUNDER, r = x - (rounded - SCALE_ROUNDER);
    return scale(mad(EXP2_POLYNOMIAL(r), r, (real)1), rounded);
}

real BUILT_IN(exp10)(real x) {
    x = clamp_magnitude(x, EXP_LIMIT / 2);
    real rounded = mad(x, LOG2_10, SCALE_ROUNDER), n = rounded - SCALE_ROUNDER;
    real r = mad(n, -LOG10_2_TAIL, mad(n, -LOG10_2_HEAD, x));
    return scale(mad(EXP10_POLYNOMIAL(r), r, (real)1), rounded);
}

// Rounds like ROUNDER, and leaves one biased exponent in the low bits.
#define EXPONENT_ROUNDER (ROUNDER + EXPONENT_BIAS)
#define ROUNDED_POWER_OF_TWO(rounded) as_real(as_bits(rounded) << FRACTION_BITS)

// 2^shift (e^x - 1), for x whose shifted power of two is normal.
static real shifted_expm1(real x, real shift) {
    real rounder = EXPONENT_ROUNDER + shift, rounded = mad(x, LOG2_E, rounder), n = rounded - rounder;
    real head = mad(n, -LN_2_HEAD, x), tail = n * -LN_2_TAIL, r = head + tail;
    real power = ROUNDED_POWER_OF_TWO(rounded);
    // Summing from the exact head keeps r's rounding out of the result, which cancels when n is 1.
    real leading = mad(power, head, power - ROUNDED_POWER_OF_TWO(rounder));
    return mad(power, mad(r * r, EXP_POLYNOMIAL(r), tail), leading);
}

real BUILT_IN(expm1)(real x) {
    real bounded = AT_MOST(x, (EXPONENT_BIAS + 1.25f) * LN_2);
    bounded = AT_LEAST(bounded, -FRACTION_BITS);
    real result = 2 * shifted_expm1(bounded, -1);
    return fabs(x) < POWER_OF_TWO(-FRACTION_BITS - 2) ? x : result;
}
