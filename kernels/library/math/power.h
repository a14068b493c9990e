// Powers and roots.

static extended extended_product(extended a, real b) {
    extended product = exact_product(a.head, b);
    product.tail = mad(a.tail, b, product.tail);
    return product;
}

static bool is_positive_and_finite(real x) { return (x > 0) & (x < REAL_INFINITY); }

// For positive and finite x.
static real finite_power(real x, real y) { return extended_exp(extended_product(finite_extended_log(x), y), 1); }

// For any other x, whose logarithm is infinite or no number.
static real extreme_power(real x, real y) {
    real exponent = y * with_log_special_cases(x, x);
    return exponent < 0 ? 0 : exponent;
}

real BUILT_IN(powr)(real x, real y) {
    real result = finite_power(x, y);
    return is_positive_and_finite(x) ? result : extreme_power(x, y);
}

// Whole exponents from 0 to this are multiplied out. They are mostly constants, and then only the products are left.
#define SMALL_POWER_LIMIT 7

static real small_power(real x, int n) {
    real square = x * x;
    return (n & 1 ? x : 1) * (n & 2 ? square : 1) * (n & 4 ? square * square : 1);
}

static bool is_small_power(real y) { return (trunc(y) == y) & (y >= 0) & (y <= SMALL_POWER_LIMIT); }

// Multiples of a half up to this size take a root or a reciprocal, whose errors the products would multiply.
#define ROOT_POWER_LIMIT 3.5f

static bool is_multiple_of_a_half(real y) { return trunc(2 * y) == 2 * y; }

static bool is_root_power(real y) { return is_multiple_of_a_half(y) & (fabs(y) <= ROOT_POWER_LIMIT); }

// The reciprocals come first, since a product that overflows may have one that is not zero.
static real root_power(real x, real y) {
    bool has_root = trunc(y) != y;
    x = has_root & ((x == 0) | (x == -REAL_INFINITY)) ? fabs(x) : x;
    real root = has_root ? sqrt(x) : 1;
    return small_power(y < 0 ? 1 / x : x, (int)fabs(y)) * (y < 0 ? 1 / root : root);
}

// x^y, where `result` is what powr gives for |x|.
static real with_power_special_cases(real result, real x, real y) {
    real half_y = 0.5f * y;
    bool integer = trunc(y) == y, odd = integer & (trunc(half_y) != half_y);
    result = (fabs(x) == 1) & (integer | (x > 0)) ? 1 : result;
    result = FLIP_SIGN(result, odd ? as_bits(x) : 0);
    return (x < 0) & (x > -REAL_INFINITY) & !integer ? REAL_NAN : result;
}

real BUILT_IN(pow)(real x, real y) {
    // One test skips both cases, and one more skips all that is special.
    if (is_multiple_of_a_half(y)) {
        if (is_small_power(y)) return small_power(x, (int)y);
        if (is_root_power(y)) return root_power(x, y);
    }
    real result = finite_power(fabs(x), y);
    if (is_positive_and_finite(x) & (x != 1)) return result;
    return with_power_special_cases(is_finite_and_nonzero(x) ? result : extreme_power(fabs(x), y), x, y);
}

// |x|^(head + tail), with the sign of x if n is odd.
static real signed_power(real x, real head, real tail, int n) {
    extended logarithm = extended_log(fabs(x)), product = extended_product(logarithm, head);
    product.tail = mad(logarithm.head, tail, product.tail);
    return FLIP_SIGN(extended_exp(product, 1), as_bits(x) & (bits)n << SIGN_SHIFT);
}

real BUILT_IN(pown)(real x, int n) {
    if ((uint)n <= SMALL_POWER_LIMIT) return small_power(x, n);

    // A `float` cannot hold every `int`, but it holds one whose low bits are set aside.
    int low_bits = (n > 1 << 24) | (n < -(1 << 24)) ? n & 0x7f : 0;
    return signed_power(x, (real)(n - low_bits), (real)low_bits, n);
}

real BUILT_IN(rootn)(real x, int n) {
    real inverse = 1 / (real)n, result = signed_power(x, inverse, fma(-inverse, (real)n, (real)1) * inverse, n);
    return (n == 0) | (x < 0) & ((n & 1) == 0) ? REAL_NAN : result;
}

real BUILT_IN(rsqrt)(real x) { return 1 / sqrt(x); }

real BUILT_IN(cbrt)(real x) {
    decomposition parts = decompose(fabs(x));
    real rounded = mad(parts.exponent, THIRD, EXPONENT_ROUNDER);
    real left_over = mad(rounded - EXPONENT_ROUNDER, (real)-3, parts.exponent);
    real cube = (1 + parts.f) * (left_over > 0 ? 2 : left_over < 0 ? (real)0.5f : 1);
    real root = CBRT_POLYNOMIAL(parts.f) * (left_over > 0 ? CBRT_2 : left_over < 0 ? CBRT_HALF : 1);
    // One step of Newton's method.
    real square = root * root;
    root = mad(fma(square, root, -cube) / square, -THIRD, root);
    real result = copysign(root * ROUNDED_POWER_OF_TWO(rounded), x), doubled = x + x;
    return is_finite_and_nonzero(x) ? result : doubled;
}

real BUILT_IN(hypot)(real x, real y) {
    x = fabs(x);
    y = fabs(y);
    // In units of the larger one's power of two, neither square can overflow or vanish.
    real unit = as_real(as_bits(x > y ? x : y) & EXPONENT_MASK);
    unit = AT_MOST(unit, POWER_OF_TWO(EXPONENT_BIAS - 1));
    unit = AT_LEAST(unit, SMALLEST_NORMAL);
    real inverse = as_real(2 * as_bits((real)1) - as_bits(unit)), a = x * inverse, b = y * inverse;
    real result = sqrt(mad(a, a, b * b)) * unit;
    return (x == REAL_INFINITY) | (y == REAL_INFINITY) ? REAL_INFINITY : result;
}
