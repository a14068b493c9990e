// The `native_` functions. They give up only what costs time: angles beyond SHORT_REDUCTION_LIMIT, and the last
// bits and the two ends of the exponentials' range.

float __native_exp2_f32(float x) {
    x = AT_MOST(x, EXPONENT_BIAS + 1);
    x = AT_LEAST(x, -EXPONENT_BIAS);
    float rounded = x + EXPONENT_ROUNDER, r = x - (rounded - EXPONENT_ROUNDER);
    return mad(NATIVE_EXP2_POLYNOMIAL(r), r, 1.0f) * ROUNDED_POWER_OF_TWO(rounded);
}

float __native_exp_f32(float x) { return __native_exp2_f32(x * LOG2_E); }
float __native_exp10_f32(float x) { return __native_exp2_f32(x * LOG2_10); }
float __native_powr_f32(float x, float y) { return __native_exp2_f32(y * log2(x)); }

float __native_sin_f32(float x) { return sin_of(reduce_radians(x)); }
float __native_cos_f32(float x) { return cos_of(reduce_radians(x)); }
float __native_tan_f32(float x) { return tan_of(reduce_radians(x)); }

float __native_log_f32(float x) { return log(x); }
float __native_log2_f32(float x) { return log2(x); }
float __native_log10_f32(float x) { return log10(x); }
float __native_divide_f32(float x, float y) { return x / y; }
float __native_recip_f32(float x) { return 1 / x; }
float __native_sqrt_f32(float x) { return sqrt(x); }
float __native_rsqrt_f32(float x) { return rsqrt(x); }

// Under -cl-fast-relaxed-math, the logarithm of a power need not have extra bits.
float __relaxed_powr_f32(float x, float y) { return exp2(y * log2(x)); }

float __relaxed_pow_f32(float x, float y) {
    if (is_small_power(y)) return small_power(x, (int)y);
    if (is_root_power(y)) return root_power(x, y);
    return with_power_special_cases(__relaxed_powr_f32(fabs(x), y), x, y);
}
