// Hyperbolic functions and their inverses.

real BUILT_IN(sinh)(real x) {
    real half_exp = shifted_exp(fabs(x), -1), z = x * x;
    real large = FLIP_SIGN(half_exp - 0.25f / half_exp, as_bits(x)), small = mad(x * z, SINH_POLYNOMIAL(z), x);
    return z < 1 ? small : large;
}

real BUILT_IN(cosh)(real x) {
    real half_exp = shifted_exp(fabs(x), -1);
    return half_exp + 0.25f / half_exp;
}

real BUILT_IN(tanh)(real x) {
    real doubled = 2 * fabs(x), growth = shifted_expm1(AT_MOST(doubled, FRACTION_BITS), 0);
    return FLIP_SIGN(growth / (growth + 2), as_bits(x));
}

// Beyond this, x^2 + 1 and x^2 - 1 round to x^2, and asinh(x) and acosh(x) are log(x) + log(2).
#define SQUARE_ABSORBS_ONE POWER_OF_TWO(FRACTION_BITS / 2 + 2)

// log(1 + excess), or log(2x) where x is so large that `excess` may have overflowed.
static real inverse_hyperbolic(real x, real excess) {
    bool large = x > SQUARE_ABSORBS_ONE;
    real less_one = x - 1;
    return log1p(large ? less_one : excess) + (large ? LN_2 : 0);
}

real BUILT_IN(asinh)(real x) {
    real magnitude = fabs(x), z = x * x;
    return FLIP_SIGN(inverse_hyperbolic(magnitude, magnitude + z / (1 + sqrt(1 + z))), as_bits(x));
}

real BUILT_IN(acosh)(real x) {
    real t = x - 1, result = inverse_hyperbolic(x, t + sqrt(mad(t, t, 2 * t)));
    return x < 1 ? REAL_NAN : result;
}

real BUILT_IN(atanh)(real x) {
    real magnitude = fabs(x);
    return FLIP_SIGN(0.5f * log1p(2 * magnitude / (1 - magnitude)), as_bits(x));
}
