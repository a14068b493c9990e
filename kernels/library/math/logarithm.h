// Logarithms. Each writes its argument as 2^exponent (1 + f), with 1 + f between sqrt(1/2) and sqrt(2).

typedef struct {
    real exponent, f;
} decomposition;

// Decomposes x 2^-shift, for positive and normal x.
static decomposition decompose_normal(real x, real shift) {
    // The offset carries into the exponent just where the fraction reaches sqrt(2).
    bits offset = as_bits(x) + (as_bits((real)1) - as_bits(SQRT_HALF));
    decomposition parts;
    parts.exponent = as_real(offset >> FRACTION_BITS | as_bits(ROUNDER)) - (EXPONENT_ROUNDER + shift);
    parts.f = as_real((offset & FRACTION_MASK) + as_bits(SQRT_HALF)) - 1;
    return parts;
}

// For positive and finite x.
static decomposition decompose(real x) {
    bool subnormal = x < SMALLEST_NORMAL;
    real enlarged = x * POWER_OF_TWO(FRACTION_BITS);
    return decompose_normal(subnormal ? enlarged : x, subnormal ? (real)FRACTION_BITS : 0);
}

// `logarithm` if x is positive and finite, or else what any logarithm of x is.
static real with_log_special_cases(real logarithm, real x) {
    real if_positive = x == REAL_INFINITY ? x : logarithm, otherwise = x == 0 ? -REAL_INFINITY : REAL_NAN;
    return x > 0 ? if_positive : otherwise;
}

real BUILT_IN(log)(real x) {
    decomposition parts = decompose(x);
    return with_log_special_cases(mad(parts.exponent, LN_2, parts.f + log_excess(parts.f)), x);
}

real BUILT_IN(log2)(real x) {
    decomposition parts = decompose(x);
    return with_log_special_cases(parts.exponent + mad(parts.f, LOG2_E, log_excess(parts.f) * LOG2_E), x);
}

real BUILT_IN(log10)(real x) {
    decomposition parts = decompose(x);
    real small = mad(parts.f, LOG10_E, mad(log_excess(parts.f), LOG10_E, parts.exponent * LOG10_2_TAIL));
    return with_log_special_cases(mad(parts.exponent, LOG10_2_HEAD, small), x);
}

real BUILT_IN(log1p)(real x) {
    real sum = 1 + x, lost_in_sum = x - (sum - 1);
    decomposition parts = decompose_normal(sum, 0);
    real small = log_excess(parts.f) + mad(parts.exponent, LN_2_TAIL, lost_in_sum / sum);
    real result = with_log_special_cases(mad(parts.exponent, LN_2_HEAD, parts.f + small), sum);
    return x == 0 ? x : result;
}

// log(x) for positive and finite x, with enough extra bits to be multiplied up to the whole range of `exp`.
static extended finite_extended_log(real x) {
    decomposition parts = decompose(x);
    // log(1 + f) = 2 atanh(s), where s = f / (2 + f).
    real inverse = 1 / (2 + parts.f), s = parts.f * inverse;
    real s_tail = fma(-s, parts.f, mad(s, (real)-2, parts.f)) * inverse;

    extended square = exact_product(s, s), cube = exact_product(square.head, s);
    real z = square.head, cube_tail = mad(square.tail, s, cube.tail);
    real leading = fma(cube.head, THIRD, s), rest = fma(cube.head, THIRD, s - leading);
    rest = mad(cube_tail, THIRD, rest);
    rest = mad(s_tail, mad(z, z, z) + 1, rest);
    rest = mad(cube.head, mad(z, EXTENDED_LOG_POLYNOMIAL(z), THIRD_TAIL), rest);

    extended sum = exact_sum(parts.exponent * LN_2_HEAD, 2 * leading);
    return exact_sum(sum.head, mad(parts.exponent, LN_2_TAIL, mad(rest, (real)2, sum.tail)));
}

// The same for any x.
static extended extended_log(real x) {
    extended logarithm = finite_extended_log(x);
    logarithm.head = with_log_special_cases(logarithm.head, x);
    return logarithm;
}
