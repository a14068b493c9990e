// Exact functions of a number's sign, exponent and digits.

real BUILT_IN(copysign)(real x, real y) { return as_real((as_bits(x) & ~SIGN_MASK) | (as_bits(y) & SIGN_MASK)); }

real BUILT_IN(nan)(bits code) { return as_real(code | as_bits(REAL_NAN)); }

real BUILT_IN(minmag)(real x, real y) {
    real on_tie = fmin(x, y);
    return fabs(x) < fabs(y) ? x : fabs(y) < fabs(x) ? y : on_tie;
}

real BUILT_IN(maxmag)(real x, real y) {
    real on_tie = fmax(x, y);
    return fabs(x) > fabs(y) ? x : fabs(y) > fabs(x) ? y : on_tie;
}

real BUILT_IN(fdim)(real x, real y) {
    real difference = x - y;
    return x <= y ? 0 : difference;
}

real BUILT_IN(round)(real x) {
    // Adding a full half would carry the number just below it up to 1.
    real almost_half = as_real(as_bits((real)0.5f) - 1);
    return trunc(x + copysign(almost_half, x));
}

real BUILT_IN(modf)(real x) {
    real fraction = x - trunc(x);
    return copysign(fabs(x) == REAL_INFINITY ? 0 : fraction, x);
}

real BUILT_IN(fract)(real x) {
    real almost_one = as_real(as_bits((real)1) - 1), fraction = x - floor(x);
    real signed_zero = copysign((real)0, x);
    fraction = AT_MOST(fraction, almost_one);
    return (x == 0) | (fabs(x) == REAL_INFINITY) ? signed_zero : fraction;
}

real BUILT_IN(nextafter)(real x, real y) {
    real neighbour = as_real(as_bits(x) + ((x < y) == (x > 0) ? (bits)1 : (bits)-1));
    real smallest = copysign(as_real((bits)1), y), not_a_number = x + y;
    real next = x == y ? y : x == 0 ? smallest : neighbour;
    return (x != x) | (y != y) ? not_a_number : next;
}

static bool is_finite_and_nonzero(real x) { return (x != 0) & (fabs(x) < REAL_INFINITY); }

// Multiplies a subnormal by 2^FRACTION_BITS, which makes it normal.
static real normalised(real x) { return x * (fabs(x) < SMALLEST_NORMAL ? POWER_OF_TWO(FRACTION_BITS) : 1); }

// The floor of log2 |x|, for finite and nonzero x.
static int exponent_of(real x) {
    int biased = (int)((as_bits(normalised(x)) & EXPONENT_MASK) >> FRACTION_BITS);
    return biased - (fabs(x) < SMALLEST_NORMAL ? EXPONENT_BIAS + FRACTION_BITS : EXPONENT_BIAS);
}

real BUILT_IN(frexp)(real x) {
    real fraction = as_real((as_bits(normalised(x)) & ~EXPONENT_MASK) | as_bits((real)0.5f));
    return is_finite_and_nonzero(x) ? fraction : x;
}

int BUILT_IN(frexp_exponent)(real x) {
    int exponent = exponent_of(x) + 1;
    return is_finite_and_nonzero(x) ? exponent : 0;
}

int BUILT_IN(ilogb)(real x) {
    int exponent = exponent_of(x), special = x == 0 ? FP_ILOGB0 : x != x ? FP_ILOGBNAN : INT_MAX;
    return is_finite_and_nonzero(x) ? exponent : special;
}

real BUILT_IN(logb)(real x) {
    real exponent = (real)exponent_of(x), square = x * x;
    return is_finite_and_nonzero(x) ? exponent : x == 0 ? -REAL_INFINITY : square;
}

real BUILT_IN(ldexp)(real x, int n) {
    if ((n > -EXPONENT_BIAS) & (n <= EXPONENT_BIAS)) return x * POWER_OF_TWO(n);

    real exponent = (real)BUILT_IN(frexp_exponent)(x) + (real)n;
    return scale(BUILT_IN(frexp)(x), clamp_magnitude(exponent, 2 * EXPONENT_BIAS - 4) + SCALE_ROUNDER);
}
