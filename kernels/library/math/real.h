// The layout of `real`, and what all the math functions share.

#define SIGN_SHIFT (8 * (int)sizeof(real) - 1)
#define SIGN_MASK ((bits)1 << SIGN_SHIFT)
#define FRACTION_MASK (((bits)1 << FRACTION_BITS) - 1)
#define EXPONENT_MASK (~SIGN_MASK & ~FRACTION_MASK)
#define POWER_OF_TWO(n) as_real((bits)((n) + EXPONENT_BIAS) << FRACTION_BITS)
#define SMALLEST_NORMAL POWER_OF_TWO(1 - EXPONENT_BIAS)
#define REAL_INFINITY ((real)INFINITY)
#define REAL_NAN ((real)NAN)

// Adding this rounds a small number to an integer, which the low bits of the sum then hold in two's complement.
// That is cheaper than a conversion, above all for `double`.
#define ROUNDER ((real)((bits)3 << (FRACTION_BITS - 1)))

// A NaN in `x` passes through. Each is one instruction on x86-64, unlike `fmin` and `fmax`.
#define AT_MOST(x, limit) ((real)(limit) < (x) ? (real)(limit) : (x))
#define AT_LEAST(x, limit) ((real)(limit) > (x) ? (real)(limit) : (x))

#define HAS_SIGN(x) (as_bits(x) >= SIGN_MASK)
// Negates `x` if the top bit of `sign` is set.
#define FLIP_SIGN(x, sign) as_real(as_bits(x) ^ ((sign) & SIGN_MASK))

// The unevaluated sum of two numbers, which has about twice their precision.
typedef struct {
    real head, tail;
} extended;

// a + b without error, provided that a is zero or |a| >= |b|.
static extended exact_sum(real a, real b) {
    extended sum;
    sum.head = a + b;
    sum.tail = (a - sum.head) + b;
    return sum;
}

static extended exact_product(real a, real b) {
    extended product;
    product.head = a * b;
    product.tail = fma(a, b, -product.head);
    return product;
}

static real clamp_magnitude(real x, real limit) {
    real capped = AT_MOST(x, limit), least = -limit;
    return AT_LEAST(capped, least);
}

// Rounds like ROUNDER, and leaves the sum of two biased exponents in the low bits.
#define SCALE_ROUNDER (ROUNDER + 2 * EXPONENT_BIAS)

// x 2^n, where `rounded` is n + SCALE_ROUNDER. With two factors, only the last product can round or overflow.
static real scale(real x, real rounded) {
    bits both = as_bits(rounded), first = both >> 1;
    return x * as_real(first << FRACTION_BITS) * as_real((both - first) << FRACTION_BITS);
}
