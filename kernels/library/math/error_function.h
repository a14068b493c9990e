// erf and erfc.

real BUILT_IN(erf)(real x) {
    real magnitude = fabs(x), z = x * x, u = AT_MOST(magnitude, ERF_LIMIT) - 1;
    real exponent = ERF_COMPLEMENT_POLYNOMIAL(u);
    real rounded = exponent + EXPONENT_ROUNDER, r = exponent - (rounded - EXPONENT_ROUNDER);
    real large = mad(mad(EXP2_POLYNOMIAL(r), r, (real)1), -ROUNDED_POWER_OF_TWO(rounded), (real)1);
    real small = mad(magnitude, ERF_POLYNOMIAL(z), magnitude);
    return FLIP_SIGN(magnitude < 1 ? small : large, as_bits(x));
}

// Keeps the power of two of e^(-x^2) normal up to ERFC_LIMIT.
#define ERFC_HEADROOM (EXPONENT_BIAS / 2)

real BUILT_IN(erfc)(real x) {
    real magnitude = fabs(x), a = AT_MOST(magnitude, ERFC_LIMIT);
    real slow_factor = ERFC_NUMERATOR(a) / ERFC_DENOMINATOR(a);

    // The rounding error of a^2 would grow a hundredfold in the result, so the reduction starts from the exact square.
    real rounder = EXPONENT_ROUNDER + ERFC_HEADROOM, rounded = mad(a * a, -LOG2_E, rounder), n = rounded - rounder;
    real r = mad(n, -LN_2_TAIL, fma(-a, a, n * -LN_2_HEAD));
    real enlarged = exp_near_zero(r) * slow_factor * ROUNDED_POWER_OF_TWO(rounded);
    return mad(enlarged, FLIP_SIGN(POWER_OF_TWO(-ERFC_HEADROOM), as_bits(x)), HAS_SIGN(x) ? (real)2 : 0);
}
