#define ONE(f) PUT_FLOAT(f(x));
#define TWO(f) PUT_FLOAT(f(x, y));
#define THREE(f) PUT_FLOAT(f(x, y, z));

RUN {
    BEGIN;
    float y = 0.7f - x, z = x + 2, whole;
    int exponent;
    ONE(acos) ONE(acospi) ONE(asin) ONE(asinh) ONE(asinpi) ONE(atan) ONE(atanh) ONE(atanpi) ONE(cbrt) ONE(ceil)
    ONE(cos) ONE(cosh) ONE(cospi) ONE(erfc) ONE(erf) ONE(exp) ONE(exp2) ONE(exp10) ONE(expm1) ONE(fabs) ONE(floor)
    ONE(lgamma) ONE(log) ONE(log2) ONE(log10) ONE(log1p) ONE(logb) ONE(rint) ONE(round) ONE(rsqrt) ONE(sin)
    ONE(sinh) ONE(sinpi) ONE(sqrt) ONE(tan) ONE(tanh) ONE(tanpi) ONE(tgamma) ONE(trunc) ONE(degrees) ONE(radians)
    ONE(sign) ONE(half_cos) ONE(half_exp10) ONE(half_log2) ONE(half_recip) ONE(half_rsqrt) ONE(native_sin)
    ONE(native_exp) ONE(native_log) ONE(native_recip) ONE(native_sqrt) ONE(ilogb) ONE(isnan) ONE(isinf)
    ONE(isfinite) ONE(isnormal) ONE(signbit)
    TWO(atan2) TWO(atan2pi) TWO(copysign) TWO(fdim) TWO(fmax) TWO(fmin) TWO(fmod) TWO(hypot) TWO(maxmag) TWO(minmag)
    TWO(nextafter) TWO(pow) TWO(powr) TWO(remainder) TWO(half_divide) TWO(native_powr) TWO(max) TWO(min) TWO(step)
    TWO(isequal) TWO(isnotequal) TWO(isgreater) TWO(islessgreater) TWO(isordered) TWO(isunordered)
    THREE(fma) THREE(mad) THREE(mix) THREE(clamp) THREE(smoothstep)
    PUT_FLOAT(acosh(z)), PUT_FLOAT(ldexp(x, ID)), PUT_FLOAT(pown(x, ID)), PUT_FLOAT(rootn(x, ID + 1));
    PUT(isnan(nan((uint)ID)));
    PUT_FLOAT(fract(z, &whole)), PUT_FLOAT(whole), PUT_FLOAT(modf(z, &whole)), PUT_FLOAT(sincos(x, &whole));
    PUT_FLOAT(frexp(x, &exponent)), PUT(exponent), PUT_FLOAT(remquo(z, x, &exponent)), PUT(exponent);
    PUT_FLOAT(lgamma_r(y, &exponent)), PUT(exponent);
    PUT_FLOAT(sin((double)x)), PUT_FLOAT(sqrt((half)x));

    float4 u = (float4)(x, y, z, 1), v = u.wzyx;
    PUT_FLOAT(dot(u, v)), PUT_FLOAT(length(u.xyz)), PUT_FLOAT(distance(u, v)), PUT_FLOAT(fast_length(u));
    PUT4(cross(u, v)), PUT4(normalize(u)), PUT4(fmax(u, x)), PUT4(ldexp(u, ID)), PUT4(isless(u, v));
    PUT4(select(u, v, u < v)), PUT4(bitselect(u, v, -u)), PUT(any(u < v)), PUT(all(u < v));
}
