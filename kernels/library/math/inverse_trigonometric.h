// Inverse trigonometric functions. Each serves two units of angle, given as the size of a radian and of a half turn.

#define IN_BOTH_UNITS(name)                                      \
    real BUILT_IN(name)(real x) { return name##_in(x, 1, PI); } \
    real BUILT_IN(name##pi)(real x) { return name##_in(x, INVERSE_PI, 1); }

// asin |x| up to |x| = 1/2, and beyond that acos |x| / 2, which is asin(sqrt((1 - |x|) / 2)).
static real folded_asin(real x) {
    real magnitude = fabs(x), square = x * x, folded = mad(magnitude, (real)-0.5f, (real)0.5f), root = sqrt(folded);
    real z = magnitude > 0.5f ? folded : square, s = magnitude > 0.5f ? root : magnitude;
    return mad(s * z, ASIN_POLYNOMIAL(z), s);
}

static real asin_in(real x, real radian, real half_turn) {
    real folded = folded_asin(x) * radian, unfolded = mad(folded, (real)-2, 0.5f * half_turn);
    return FLIP_SIGN(fabs(x) > 0.5f ? unfolded : folded, as_bits(x));
}
IN_BOTH_UNITS(asin)

static real acos_in(real x, real radian, real half_turn) {
    real folded = FLIP_SIGN(folded_asin(x) * radian, as_bits(x));
    real near_ends = mad(folded, (real)2, x < 0 ? half_turn : 0), near_zero = 0.5f * half_turn - folded;
    return fabs(x) > 0.5f ? near_ends : near_zero;
}
IN_BOTH_UNITS(acos)

static real atan2_in(real y, real x, real radian, real half_turn) {
    real across = fabs(x), up = fabs(y);
    bool steep = up > across;
    real slope = (steep ? across : up) / (steep ? up : across), z = slope * slope;
    real result = mad(slope * z, ATAN_POLYNOMIAL(z), slope) * radian;
    // The diagonal includes 0 / 0 and infinity / infinity.
    real on_diagonal = across == 0 ? 0 : 0.25f * half_turn;
    result = up == across ? on_diagonal : result;
    // A right angle in radians is rounded by a third of an ulp, which would bias every steep result.
    real rounding = radian == 1 ? 0.5f * PI - HALF_PI_HEAD - HALF_PI_MIDDLE : 0;
    real complement = 0.5f * half_turn - (result + rounding);
    result = steep ? complement : result;
    real supplement = half_turn - result;
    return FLIP_SIGN(HAS_SIGN(x) ? supplement : result, as_bits(y));
}

real BUILT_IN(atan2)(real y, real x) { return atan2_in(y, x, 1, PI); }
real BUILT_IN(atan2pi)(real y, real x) { return atan2_in(y, x, INVERSE_PI, 1); }
real BUILT_IN(atan)(real x) { return atan2_in(x, 1, 1, PI); }
real BUILT_IN(atanpi)(real x) { return atan2_in(x, 1, INVERSE_PI, 1); }
