// The gamma function and its logarithm: a polynomial for small |x|, Stirling's formula for large, and
// gamma(-a) = -pi / (a sin(pi a) gamma(a)) for negative arguments.

// 1 / gamma(1 + w) - 1, for w from 0 to 1.
static real reciprocal_gamma_excess(real w) { return w * (w - 1) * RECIPROCAL_GAMMA_POLYNOMIAL(w); }

// The logarithm of a^(a - 1/2) e^-a, for a >= 2.
static extended stirling_exponent(real a) {
    extended product = extended_product(extended_log(a), a - 0.5f), difference;
    difference.head = product.head - a;
    // The subtraction is exact unless the product is the larger by far, and then this recovers its error.
    difference.tail = product.tail + ((product.head - difference.head) - a);
    return difference;
}

real BUILT_IN(tgamma)(real x) {
    bool negative = x < 0;
    real a = fabs(x), reflection = PI / sinpi(x);

    real below_two = a - 1, reciprocal = 1 + reciprocal_gamma_excess(a < 1 ? a : below_two);
    real small_positive = 1 / reciprocal / (a < 1 ? x : 1), small_negative = reflection * reciprocal / (a < 1 ? 1 : a);
    real small = negative ? small_negative : small_positive;

    real capped = AT_MOST(a, EXP_LIMIT), inverse = 1 / capped, series = STIRLING_POLYNOMIAL(inverse);
    extended exponent = stirling_exponent(capped);
    exponent.head *= negative ? -1 : 1;
    exponent.tail *= negative ? -1 : 1;
    real reflected_series = reflection / (capped * series);
    real large = extended_exp(exponent, negative ? reflected_series : series);

    // Rounding makes the smaller factorials exact.
    real result = a < 2 ? small : large, factorial = rint(result), at_integer = negative ? REAL_NAN : factorial;
    return trunc(x) == x ? at_integer : result;
}

real BUILT_IN(lgamma)(real x) {
    real a = fabs(x), log_a = log(a), inverse = 1 / a;

    // The result is leading + log1p(excess), which stays accurate at the zeros 1 and 2.
    real w = a - trunc(a), reciprocal_excess = reciprocal_gamma_excess(w);
    real small_excess = ((a < 2 ? 0 : w) - reciprocal_excess) / (1 + reciprocal_excess);
    real large_excess = mad(STIRLING_POLYNOMIAL(inverse), INVERSE_SQRT_E, (real)-1);
    real small_leading = a < 1 ? -log_a : 0, large_leading = (a - 0.5f) * (log_a - 1);
    real positive = (a < 3 ? small_leading : large_leading) + log1p(a < 3 ? small_excess : large_excess);

    real reflected = -log(fabs(sinpi(x)) * INVERSE_PI) - (log_a + positive);
    return (x < 0) & (trunc(x) == x) ? REAL_INFINITY : x < 0 ? reflected : positive;
}

int BUILT_IN(lgamma_sign)(real x) {
    real half_floor = 0.5f * floor(x);
    int sign = (x < 0) & (trunc(half_floor) != half_floor) ? -1 : 1;
    return (x <= 0) & (trunc(x) == x) ? 0 : sign;
}
