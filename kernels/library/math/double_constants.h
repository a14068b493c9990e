// Constants and minimax polynomials for `double`. Written by derive_constants.py.

// Rounded to nearest.
#define PI 0x1.921fb54442d18p+1
#define INVERSE_PI 0x1.45f306dc9c883p-2
#define SQRT_HALF 0x1.6a09e667f3bcdp-1
#define INVERSE_SQRT_E 0x1.368b2fc6f960ap-1
#define LN_2 0x1.62e42fefa39efp-1
#define LOG2_E 0x1.71547652b82fep+0
#define LOG2_10 0x1.a934f0979a371p+1
#define LOG10_E 0x1.bcb7b1526e50ep-2
#define CBRT_2 0x1.428a2f98d728bp+0
#define CBRT_HALF 0x1.965fea53d6e3dp-1
#define THIRD 0x1.5555555555555p-2
#define THIRD_TAIL 0x1.5555555555555p-56

// A head is so short that its product with any exponent is exact.
#define LN_2_HEAD 0x1.62e42fefa38p-1
#define LN_2_TAIL 0x1.ef35793c7673p-45
#define LOG10_2_HEAD 0x1.34413509f78p-2
#define LOG10_2_TAIL 0x1.fef311f12b358p-46

// All three parts are positive, so that reducing -0 gives -0.
#define HALF_PI_HEAD 0x1.921fb54442d18p+0
#define HALF_PI_MIDDLE 0x1.1a62633145c06p-54
#define HALF_PI_TAIL 0x1.c1cd129024e09p-107

// e^r = 1 + r + r^2 P(r). Fitted on [-0.3469, 0.3469], error 2^-55.6.
#define EXP_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(mad(mad(mad(mad(0x1.ae6bd1e9703e7p-26, \
        x, 0x1.28a2365aad7e3p-22), x, 0x1.71de8837e5805p-19), x, 0x1.a019a71ce1ffap-16), \
        x, 0x1.a01a0174e23c9p-13), x, 0x1.6c16c17ef5574p-10), x, 0x1.111111111907ep-7), \
        x, 0x1.555555555225cp-5), x, 0x1.5555555555539p-3), x, 0x1.0000000000005p-1)

// 2^r = 1 + r P(r). Fitted on [-0.5005, 0.5005], error 2^-58.0.
#define EXP2_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(0x1.e61bf88fc342ep-28, \
        (x) * (x), 0x1.62bfc74112e64p-20), (x) * (x), 0x1.4309130efb06ep-13), (x) * (x), 0x1.3b2ab6fba007cp-7), \
        (x) * (x), 0x1.ebfbdff82c5a4p-3), x, \
    mad(mad(mad(mad(mad(0x1.e79b3bc6aa29fp-32, \
        (x) * (x), 0x1.b5267e10307cbp-24), (x) * (x), 0x1.ffcbfba87fbd8p-17), (x) * (x), 0x1.5d87fe78cdba5p-10), \
        (x) * (x), 0x1.c6b08d7049fe6p-5), (x) * (x), 0x1.62e42fefa39efp-1))

// 10^r = 1 + r P(r). Fitted on [-0.1507, 0.1507], error 2^-58.0.
#define EXP10_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(0x1.2f74d4481d79p-10, \
        (x) * (x), 0x1.41165e08763d3p-6), (x) * (x), 0x1.a7ed70a216a39p-3), (x) * (x), 0x1.2bd7609fd4e94p+0), \
        (x) * (x), 0x1.53524c73cea78p+1), x, \
    mad(mad(mad(mad(mad(0x1.f99519a9b7ebfp-13, \
        (x) * (x), 0x1.4898b5888df69p-8), (x) * (x), 0x1.16e4df634513bp-4), (x) * (x), 0x1.1429ffd1f3e01p-1), \
        (x) * (x), 0x1.0470591de2c28p+1), (x) * (x), 0x1.26bb1bbb55516p+1))

// log((1 + s) / (1 - s)) = 2s + s^3 P(s^2). Fitted on [0, 0.02944], error 2^-59.5.
#define LOG_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(mad(0x1.2f055febd0227p-3, \
        x, 0x1.39a1bb0eac9d5p-3), x, 0x1.74663ee5496cdp-3), x, 0x1.c71c52096a807p-3), \
        x, 0x1.24924941f1185p-2), x, 0x1.999999997fdb8p-2), x, 0x1.5555555555592p-1)

// atanh(s) = s + s^3 / 3 + s^5 P(s^2). Fitted on [0, 0.02944], error 2^-66.3.
#define EXTENDED_LOG_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(mad(0x1.0e42294c2d165p-4, \
        x, 0x1.0f7ff75cd1bc3p-4), x, 0x1.3b1eeb7884681p-4), x, 0x1.745ce9e668104p-4), \
        x, 0x1.c71c722d5df64p-4), x, 0x1.2492492457db5p-3), x, 0x1.9999999999b3p-3)

// cbrt(1 + f) = P(f), to half the precision. Fitted on [-0.2929, 0.4142], error 2^-30.8.
#define CBRT_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(mad(mad(mad(mad(0x1.6001a70cbd2dcp-7, \
        x, -0x1.2c99c1cecd8p-6), x, 0x1.460b8a6b35409p-6), x, -0x1.7db6763685855p-6), \
        x, 0x1.ed45a56db41b6p-6), x, -0x1.51290304c485ap-5), x, 0x1.f9b204613ed76p-5), \
        x, -0x1.c71c626e57ae2p-4), x, 0x1.5555545665d34p-2), x, 0x1.fffffffecd853p-1)

// sin(r) = r + r^3 P(r^2). Fitted on [0, 0.6418], error 2^-57.5.
#define SIN_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(0x1.5d6ad55c002aap-33, \
        x, -0x1.ae5ddc2d686c5p-26), x, 0x1.71de34c84e4b1p-19), x, -0x1.a01a019b48ba3p-13), \
        x, 0x1.111111110f242p-7), x, -0x1.5555555555545p-3)

// cos(r) = 1 + r^2 P(r^2). Fitted on [0, 0.6418], error 2^-64.0.
#define COS_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(mad(-0x1.8f4a3466263e1p-37, \
        x, 0x1.1ee914a7bdbfcp-29), x, -0x1.27e4f69ef2973p-22), x, 0x1.a01a019a5207p-16), \
        x, -0x1.6c16c16c130dep-10), x, 0x1.5555555555531p-5), x, -0x1p-1)

// asin(r) = r + r^3 P(r^2). Fitted on [0, 0.25], error 2^-55.9.
#define ASIN_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(mad(0x1.056c884ec38b7p-5, \
        (x) * (x), 0x1.3ff2d2a3f5854p-6), (x) * (x), 0x1.8ec2a23fa6f3cp-7), (x) * (x), 0x1.1c6be0d57497bp-6), \
        (x) * (x), 0x1.f1c72c3844b63p-6), (x) * (x), 0x1.333333336e7c2p-4), x, \
    mad(mad(mad(mad(mad(-0x1.09d06c8f57da8p-6, \
        (x) * (x), 0x1.abd2381518242p-8), (x) * (x), 0x1.c6fdd08087225p-7), (x) * (x), 0x1.6e89f44f5c11ap-6), \
        (x) * (x), 0x1.6db6db427cdc8p-5), (x) * (x), 0x1.555555555539p-3))

// atan(r) = r + r^3 P(r^2). Fitted on [0, 1], error 2^-55.0.
#define ATAN_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(mad(mad(mad(mad(0x1.d3b985be3a40ap-13, \
        (x) * (x), 0x1.f96b75d80e53dp-9), (x) * (x), 0x1.162bc51d1c0e4p-6), (x) * (x), 0x1.1715a52dc3266p-5), \
        (x) * (x), 0x1.7ee3e53533ed8p-5), (x) * (x), 0x1.e17815536439ap-5), (x) * (x), 0x1.3b12b2e05fc17p-4), \
        (x) * (x), 0x1.c71c709e06cd5p-4), (x) * (x), 0x1.99999999840dfp-3), x, \
    mad(mad(mad(mad(mad(mad(mad(mad(mad(-0x1.53e4932f7d28ap-16, \
        (x) * (x), -0x1.312955d065853p-10), (x) * (x), -0x1.2cf6c4aa70cf7p-7), (x) * (x), -0x1.a72626dea2127p-6), \
        (x) * (x), -0x1.4f44ff7056dfep-5), (x) * (x), -0x1.ad32b3d65ebe4p-5), (x) * (x), -0x1.11089cce01c7fp-4), \
        (x) * (x), -0x1.745d02300c467p-4), (x) * (x), -0x1.2492491fa19dfp-3), (x) * (x), -0x1.555555555544cp-2))

// sinh(r) = r + r^3 P(r^2). Fitted on [0, 1], error 2^-63.3.
#define SINH_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(mad(0x1.b4c757ba5c94ep-41, \
        x, 0x1.611a5627b87f6p-33), x, 0x1.ae64671afdce4p-26), x, 0x1.71de3a465b419p-19), \
        x, 0x1.a01a01a02899ap-13), x, 0x1.11111111110a6p-7), x, 0x1.5555555555556p-3)

// erf(x) = x + x P(x^2). Fitted on [0, 1], error 2^-56.9.
#define ERF_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(mad(-0x1.abae42f0b2a13p-31, \
        (x) * (x), -0x1.5c072663115fap-23), (x) * (x), -0x1.f4ca4d6b652fap-17), (x) * (x), -0x1.c02db03dd2e37p-11), \
        (x) * (x), -0x1.b82ce311fa928p-6), (x) * (x), -0x1.812746b0379bdp-2), x, \
    mad(mad(mad(mad(mad(0x1.d71b0c3c1d9p-27, \
        (x) * (x), 0x1.b97fd3bbbb2ecp-20), (x) * (x), 0x1.f9a2baa8ae20cp-14), (x) * (x), 0x1.565bccf92b0c6p-8), \
        (x) * (x), 0x1.ce2f21a040d15p-4), (x) * (x), 0x1.06eba8214db68p-3))

// erf(1 + u) = 1 - 2^P(u). Fitted on [0, 5], error 2^-53.1.
#define ERF_COMPLEMENT_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(mad(mad(mad(-0x1.aa7557d6b241dp-35, \
        (x) * (x), -0x1.1362363ef728fp-32), (x) * (x), 0x1.328c82d1e105cp-21), (x) * (x), 0x1.e29f8f9d80854p-17), \
        (x) * (x), 0x1.3fc905077095cp-15), (x) * (x), -0x1.760339d3e4fe1p-9), (x) * (x), -0x1.eb31365ba4002p-5), \
        (x) * (x), -0x1.e75328fe7898bp+1), x, \
    mad(mad(mad(mad(mad(mad(mad(0x1.57a13f75ec435p-31, \
        (x) * (x), -0x1.c227fbb028608p-25), (x) * (x), -0x1.d302c434b0693p-19), (x) * (x), -0x1.4bf4ee63ebe85p-15), \
        (x) * (x), 0x1.66ee92578ee04p-12), (x) * (x), 0x1.da575d5d532f6p-7), (x) * (x), -0x1.37627e9b6e8efp+0), \
        (x) * (x), -0x1.558eada6637f5p+1))

// 1 / gamma(1 + w) = 1 + w (w - 1) P(w). Fitted on [0, 1], error 2^-56.1.
#define RECIPROCAL_GAMMA_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(mad(mad(0x1.1f63d1476eda4p-26, \
        (x) * (x), 0x1.f2ea07cb6fb7fp-21), (x) * (x), -0x1.5768609e13404p-16), (x) * (x), -0x1.c37fa8556bc54p-14), \
        (x) * (x), 0x1.85af9b73bd745p-8), (x) * (x), -0x1.77cbd93837327p-5), (x) * (x), 0x1.423382fda1fe2p-4), x, \
    mad(mad(mad(mad(mad(mad(-0x1.ab0ca6604751ap-23, \
        (x) * (x), -0x1.3b8a830a6e678p-22), (x) * (x), 0x1.c360451125d27p-14), (x) * (x), -0x1.4da87e4cac0ddp-10), \
        (x) * (x), -0x1.e1cc8f4294da2p-9), (x) * (x), 0x1.ee3e777ab88a5p-4), (x) * (x), -0x1.2788cfc6fb619p-1))

// gamma(a) = a^(a - 1/2) e^-a P(1 / a). Fitted on [0, 0.5], error 2^-56.9.
#define STIRLING_POLYNOMIAL(x) \
    mad(mad(mad(mad(mad(mad(mad(mad(-0x1.6781d3920ad5dp-9, \
        (x) * (x), -0x1.5683b8719e0e6p-6), (x) * (x), -0x1.793e35d71a0afp-7), (x) * (x), 0x1.0fb76b62ffac2p-9), \
        (x) * (x), -0x1.82ba07bf81308p-10), (x) * (x), 0x1.019bfb098f0e5p-9), (x) * (x), -0x1.b8792f0443982p-8), \
        (x) * (x), 0x1.abcc42a9d8bdfp-3), x, \
    mad(mad(mad(mad(mad(mad(mad(0x1.76468a5f523c6p-7, \
        (x) * (x), 0x1.5b672fda118cfp-6), (x) * (x), 0x1.575e0cbb01ea6p-10), (x) * (x), -0x1.566c10cdb8b49p-13), \
        (x) * (x), 0x1.6be45f3c39078p-13), (x) * (x), -0x1.2d92f8ba8586fp-11), (x) * (x), 0x1.1d32d71a55bbfp-7), \
        (x) * (x), 0x1.40d931ff62706p+1))

// erfc(x) = e^(-x^2) N(x) / D(x). Fitted on [0, 28], error 2^-54.0.
#define ERFC_NUMERATOR(x) \
    mad(mad(mad(mad(mad(mad(mad(mad(mad(0x1.0741b58095175p-14, \
        x, 0x1.38c7532204fedp-10), x, 0x1.6be8d40acbf7cp-7), x, 0x1.0c2f7fee81f8fp-4), \
        x, 0x1.11d6535f68031p-2), x, 0x1.9060ada5da398p-1), x, 0x1.a329d95197395p+0), \
        x, 0x1.303c8ec378d56p+1), x, 0x1.1893d180d23d7p+1), x, 0x1p+0)
#define ERFC_DENOMINATOR(x) \
    mad(mad(mad(mad(mad(0x1.15315d2b06d6cp-9, \
        (x) * (x), 0x1.dfad79dfb2274p-4), (x) * (x), 0x1.7168c91eec0ddp+0), (x) * (x), 0x1.366e3e2943248p+2), \
        (x) * (x), 0x1.a9028c02e7178p+1), x, \
    mad(mad(mad(mad(mad(0x1.d29c3d3137b81p-14, \
        (x) * (x), 0x1.436af0894fda6p-6), (x) * (x), 0x1.ef629b83c0ef2p-2), (x) * (x), 0x1.90913c517e035p+1), \
        (x) * (x), 0x1.47e78adf57723p+2), (x) * (x), 0x1p+0))

// The bits of 2 / pi. The first word is its integer part.
#define TWO_OVER_PI_WORDS \
    0x0000000000000000UL, 0xa2f9836e4e441529UL, 0xfc2757d1f534ddc0UL, 0xdb6295993c439041UL, \
    0xfe5163abdebbc561UL, 0xb7246e3a424dd2e0UL, 0x06492eea09d1921cUL, 0xfe1deb1cb129a73eUL, \
    0xe88235f52ebb4484UL, 0xe99c7026b45f7e41UL, 0x3991d639835339f4UL, 0x9c845f8bbdf9283bUL, \
    0x1ff897ffde05980fUL, 0xef2f118b5a0a6d1fUL, 0x6d367ecf27cb09b7UL, 0x4f463f669e5fea2dUL, \
    0x7527bac7ebe5f17bUL, 0x3d0739f78a5292eaUL, 0x6bfb5fb11f8d5d08UL, 0x56033046fc7b6babUL
