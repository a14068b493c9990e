// The math functions for `double`. `float.cl` explains the parameters.

typedef double real;
typedef ulong bits;
#define as_real as_double
#define as_bits as_ulong
#define BUILT_IN(name) __##name##_f64

#define FRACTION_BITS 52
#define EXPONENT_BIAS 1023

#define EXP_LIMIT 1000
#define SHORT_REDUCTION_LIMIT 0x1p40
#define ERF_LIMIT 6
#define ERFC_LIMIT 28

#include "double_constants.h"
#include "real.h"

// log(1 + f) - f, for 1 + f between sqrt(1/2) and sqrt(2). The division saves a dozen terms.
static double log_excess(double f) {
    double s = f / (2 + f), z = s * s;
    return s * mad(z, LOG_POLYNOMIAL(z), -f);
}

static double huge_sin(double x);
static double huge_cos(double x);
static double huge_tan(double x);

#include "functions.h"
#include "huge_angles.h"
