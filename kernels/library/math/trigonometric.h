// sin, cos and tan. They share all but their last steps, so that a kernel that needs two pays little more than
// for one. That is also why a huge argument replaces the finished result and not the reduced angle.

// quadrant pi / 2 + r, with |r| up to pi / 4. Only the two low bits of the quadrant count.
typedef struct {
    bits quadrant;
    real r;
} angle;

// Cody and Waite's reduction.
static angle reduce_radians(real x) {
    real rounded = fma(x, 2 * INVERSE_PI, ROUNDER), n = rounded - ROUNDER;
    angle reduced;
    reduced.quadrant = as_bits(rounded);
    reduced.r = fma(n, -HALF_PI_TAIL, fma(n, -HALF_PI_MIDDLE, fma(n, -HALF_PI_HEAD, x)));
    return reduced;
}

static angle reduce_half_turns(real x) {
    real within_turn = mad(rint(0.5f * x), (real)-2, x), rounded = mad(within_turn, (real)2, ROUNDER);
    angle reduced;
    reduced.quadrant = as_bits(rounded);
    reduced.r = PI * mad(rounded - ROUNDER, (real)-0.5f, within_turn);
    return reduced;
}

static real sin_near_zero(real r) {
    real z = r * r;
    return r * mad(z, SIN_POLYNOMIAL(z), (real)1);
}

static real cos_near_zero(real r) {
    real z = r * r;
    return mad(z, COS_POLYNOMIAL(z), (real)1);
}

static real sin_of(angle x) {
    real sine = sin_near_zero(x.r), cosine = cos_near_zero(x.r);
    return FLIP_SIGN(x.quadrant & 1 ? cosine : sine, x.quadrant << (SIGN_SHIFT - 1));
}

static real cos_of(angle x) {
    real sine = sin_near_zero(x.r), cosine = cos_near_zero(x.r);
    return FLIP_SIGN(x.quadrant & 1 ? sine : cosine, (x.quadrant + 1) << (SIGN_SHIFT - 1));
}

static real tan_of(angle x) {
    real sine = sin_near_zero(x.r), cosine = cos_near_zero(x.r);
    bool odd = x.quadrant & 1;
    return FLIP_SIGN((odd ? cosine : sine) / (odd ? sine : cosine), x.quadrant << SIGN_SHIFT);
}

#define IN_RADIANS(name)                                              \
    real BUILT_IN(name)(real x) {                                     \
        real result = name##_of(reduce_radians(x));                   \
        if (fabs(x) > SHORT_REDUCTION_LIMIT) result = huge_##name(x); \
        return result;                                                \
    }
IN_RADIANS(sin)
IN_RADIANS(cos)
IN_RADIANS(tan)

real BUILT_IN(sinpi)(real x) {
    real result = sin_of(reduce_half_turns(x)), signed_zero = copysign((real)0, x);
    return result == 0 ? signed_zero : result;
}

real BUILT_IN(cospi)(real x) {
    real result = cos_of(reduce_half_turns(x));
    return result == 0 ? 0 : result;
}

// The signs of the zeros above give the signs that are prescribed for this function's zeros and poles.
real BUILT_IN(tanpi)(real x) { return sinpi(x) / cospi(x); }
