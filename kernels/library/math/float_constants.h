// Constants and minimax polynomials for `float`. Written by derive_constants.py.

// Rounded to nearest.
#define PI 0x1.921fb6p+1f
#define INVERSE_PI 0x1.45f306p-2f
#define SQRT_HALF 0x1.6a09e6p-1f
#define INVERSE_SQRT_E 0x1.368b3p-1f
#define LN_2 0x1.62e43p-1f
#define LOG2_E 0x1.715476p+0f
#define LOG2_10 0x1.a934fp+1f
#define LOG10_E 0x1.bcb7b2p-2f
#define CBRT_2 0x1.428a3p+0f
#define CBRT_HALF 0x1.965feap-1f
#define THIRD 0x1.555556p-2f
#define THIRD_TAIL -0x1.555556p-27f

// A head is so short that its product with any exponent is exact.
#define LN_2_HEAD 0x1.62e4p-1f
#define LN_2_TAIL 0x1.7f7d1cp-20f
#define LOG10_2_HEAD 0x1.344p-2f
#define LOG10_2_TAIL 0x1.3509f8p-18f

// All three parts are positive, so that reducing -0 gives -0.
#define HALF_PI_HEAD 0x1.921fb4p+0f
#define HALF_PI_MIDDLE 0x1.4442dp-24f
#define HALF_PI_TAIL 0x1.84698ap-48f

// e^r = 1 + r + r^2 P(r). Fitted on [-0.3469, 0.3469], error 2^-26.2.
#define EXP_POLYNOMIAL(x) \
    mad(mad(mad(mad(0x1.6bebecp-10f, \
        x, 0x1.1227f6p-7f), x, 0x1.555674p-5f), x, 0x1.5554bp-3f), \
        x, 0x1.fffffep-2f)

// 2^r = 1 + r P(r). Fitted on [-0.5005, 0.5005], error 2^-28.9.
#define EXP2_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(0x1.41fb3cp-13f, \
        x, 0x1.5f3f3p-10f), x, 0x1.3b2d5p-7f), x, 0x1.c6aee6p-5f), \
        x, 0x1.ebfbdcp-3f), x, 0x1.62e43p-1f)

// 10^r = 1 + r P(r). Fitted on [-0.1507, 0.1507], error 2^-28.9.
#define EXP10_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(0x1.a68b54p-3f, \
        x, 0x1.158502p-1f), x, 0x1.2bd9d8p+0f), x, 0x1.046f68p+1f), \
        x, 0x1.53524ap+1f), x, 0x1.26bb1cp+1f)

// 2^r = 1 + r P(r). Fitted on [-0.5005, 0.5005], error 2^-23.4.
#define NATIVE_EXP2_POLYNOMIAL(x) \
    mad(mad(mad(mad(0x1.5bb932p-10f, \
        x, 0x1.3ceb6ap-7f), x, 0x1.c6b75ap-5f), x, 0x1.ebf9bap-3f), \
        x, 0x1.62e42ap-1f)

// log(1 + f) = f + f^2 P(f). Fitted on [-0.2929, 0.4142], error 2^-27.9.
#define LOG_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(mad(mad(mad(-0x1.382f6p-4f, \
        x, 0x1.084814p-3f), x, -0x1.0f3762p-3f), x, 0x1.2271a8p-3f), \
        x, -0x1.54277p-3f), x, 0x1.99a3f2p-3f), x, -0x1.000426p-2f), \
        x, 0x1.55555p-2f), x, -0x1.fffff8p-2f)

// atanh(s) = s + s^3 / 3 + s^5 P(s^2). Fitted on [0, 0.02944], error 2^-36.8.
#define EXTENDED_LOG_POLYNOMIAL(x) \
    mad(mad(0x1.df9ccp-4f, \
        x, 0x1.24529ap-3f), x, 0x1.999ap-3f)

// cbrt(1 + f) = P(f), to half the precision. Fitted on [-0.2929, 0.4142], error 2^-16.7.
#define CBRT_POLYNOMIAL(x) \
    mad(mad(mad(mad(-0x1.358f12p-5f, \
        x, 0x1.0d7426p-4f), x, -0x1.c8e59p-4f), x, 0x1.5536eap-2f), \
        x, 0x1.000048p+0f)

// sin(r) = r + r^3 P(r^2). Fitted on [0, 0.6418], error 2^-27.7.
#define SIN_POLYNOMIAL(x) \
    mad(mad(-0x1.98fd4ap-13f, \
        x, 0x1.11066ap-7f), x, -0x1.555544p-3f)

// cos(r) = 1 + r^2 P(r^2). Fitted on [0, 0.6418], error 2^-33.6.
#define COS_POLYNOMIAL(x) \
    mad(mad(mad(0x1.98cd44p-16f, \
        x, -0x1.6c06b4p-10f), x, 0x1.55553ap-5f), x, -0x1p-1f)

// asin(r) = r + r^3 P(r^2). Fitted on [0, 0.25], error 2^-27.6.
#define ASIN_POLYNOMIAL(x) \
    mad(mad(mad(mad(0x1.596d46p-5f, \
        x, 0x1.8c281p-6f), x, 0x1.747e5p-5f), x, 0x1.3301e4p-4f), \
        x, 0x1.5555c8p-3f)

// atan(r) = r + r^3 P(r^2). Fitted on [0, 1], error 2^-25.8.
#define ATAN_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(mad(mad(0x1.7ed35cp-9f, \
        x, -0x1.0c2caap-6f), x, 0x1.61fe52p-5f), x, -0x1.3556eap-4f), \
        x, 0x1.b4e142p-4f), x, -0x1.230adep-3f), x, 0x1.9978f4p-3f), \
        x, -0x1.5554dcp-2f)

// sinh(r) = r + r^3 P(r^2). Fitted on [0, 1], error 2^-25.3.
#define SINH_POLYNOMIAL(x) \
    mad(mad(0x1.ab3c62p-13f, \
        x, 0x1.10f77cp-7f), x, 0x1.555598p-3f)

// erf(x) = x + x P(x^2). Fitted on [0, 1], error 2^-24.6.
#define ERF_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(-0x1.273fb8p-11f, \
        x, 0x1.4246d6p-8f), x, -0x1.b5a35cp-6f), x, 0x1.ce0942p-4f), \
        x, -0x1.812674p-2f), x, 0x1.06eba2p-3f)

// erf(1 + u) = 1 - 2^P(u). Fitted on [0, 3], error 2^-25.9.
#define ERF_COMPLEMENT_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(-0x1.b3143ep-10f, \
        x, 0x1.aab25ep-7f), x, -0x1.e4ddf4p-5f), x, -0x1.376ddp+0f), \
        x, -0x1.e752bcp+1f), x, -0x1.558eaep+1f)

// 1 / gamma(1 + w) = 1 + w (w - 1) P(w). Fitted on [0, 1], error 2^-24.8.
#define RECIPROCAL_GAMMA_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(mad(-0x1.1c16eep-10f, \
        x, 0x1.66a082p-8f), x, -0x1.ae8438p-9f), x, -0x1.790a98p-5f), \
        x, 0x1.ee5b1cp-4f), x, 0x1.42319ap-4f), x, -0x1.2788dp-1f)

// gamma(a) = a^(a - 1/2) e^-a P(1 / a). Fitted on [0, 0.5], error 2^-28.4.
#define STIRLING_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(0x1.db961p-11f, \
        x, 0x1.644638p-13f), x, -0x1.c5e312p-8f), x, 0x1.1dffc4p-7f), \
        x, 0x1.abcbb6p-3f), x, 0x1.40d932p+1f)

// erfc(x) = e^(-x^2) N(x) / D(x). Fitted on [0, 11], error 2^-27.1.
#define ERFC_NUMERATOR(x) \
    mad(mad(mad(mad(0x1.10aa12p-5f, \
        x, 0x1.da5f24p-3f), x, 0x1.793622p-1f), x, 0x1.3e4feep+0f), \
        x, 0x1p+0f)
#define ERFC_DENOMINATOR(x) \
    mad(mad(mad(mad(mad(0x1.e347b2p-5f, \
        x, 0x1.a46cd4p-2f), x, 0x1.55be8cp+0f), x, 0x1.34dd6ap+1f), \
        x, 0x1.2f96b4p+1f), x, 0x1p+0f)
