// The math functions for `float`.

typedef float real;
typedef uint bits;
#define as_real as_float
#define as_bits as_uint
#define BUILT_IN(name) __##name##_f32

#define FRACTION_BITS 23
#define EXPONENT_BIAS 127

// e^x is far out of range beyond this, yet its exponent is still the sum of two normal ones.
#define EXP_LIMIT 150
// Up to here, three parts of pi / 2 are enough to reduce an angle.
#define SHORT_REDUCTION_LIMIT 0x1p17f
// From here on, erf rounds to 1 and erfc to 0.
#define ERF_LIMIT 4
#define ERFC_LIMIT 11

#include "float_constants.h"
#include "real.h"

// log(1 + f) - f, for 1 + f between sqrt(1/2) and sqrt(2).
static float log_excess(float f) { return f * f * LOG_POLYNOMIAL(f); }

#define OUT_OF_LINE_IN_DOUBLE(name) \
    __attribute__((noinline)) static float huge_##name(float x) { return (float)name((double)x); }
OUT_OF_LINE_IN_DOUBLE(sin)
OUT_OF_LINE_IN_DOUBLE(cos)
OUT_OF_LINE_IN_DOUBLE(tan)

#include "functions.h"
#include "native.h"
