// Payne and Hanek's reduction, for angles beyond SHORT_REDUCTION_LIMIT.

static constant ulong two_over_pi[] = {TWO_OVER_PI_WORDS};

// The 64 bits of 2 / pi from bit `start` on, counting from the top of the table.
static ulong two_over_pi_window(uint start) {
    uint word = start / 64, shift = start % 64;
    return two_over_pi[word] << shift | two_over_pi[word + 1] >> 1 >> (63 - shift);
}

static angle reduce_huge_radians(double x) {
    ulong digits = (as_ulong(x) & FRACTION_MASK) | (FRACTION_MASK + 1);
    int exponent = (int)((as_ulong(x) & EXPONENT_MASK) >> FRACTION_BITS) - EXPONENT_BIAS - FRACTION_BITS;

    // Earlier bits add only whole turns. The product has 2 bits of quadrant and 126 of fraction.
    uint start = 62 + exponent;
    ulong first = two_over_pi_window(start), second = two_over_pi_window(start + 64);
    ulong carried = mul_hi(digits, two_over_pi_window(start + 128)), low = digits * second + carried;
    ulong high = digits * first + mul_hi(digits, second) + (low < carried);

    // Read as signed, the fraction is the distance to the nearest quadrant. It converts exactly in four pieces.
    long top = as_long(high << 2 | low >> 62);
    ulong bottom = low << 2;
    extended upper = exact_sum((double)(top >> 32) * 0x1p-32, (double)(top & 0xffffffffL) * 0x1p-64);
    extended fraction = exact_sum(upper.head, upper.tail + (double)(long)(bottom >> 11) * 0x1p-117);
    double tail = fraction.tail + (double)(long)(bottom & 0x7ff) * 0x1p-128;
    double r = fma(fraction.head, HALF_PI_HEAD, mad(fraction.head, HALF_PI_MIDDLE, tail * HALF_PI_HEAD));

    ulong quadrant = (high >> 62) + (top < 0);
    angle reduced;
    reduced.quadrant = x < 0 ? -quadrant : quadrant;
    reduced.r = x < 0 ? -r : r;
    return reduced;
}

#define OUT_OF_LINE(name)                                                               \
    __attribute__((noinline)) static double huge_##name(double x) {                     \
        return fabs(x) == REAL_INFINITY ? REAL_NAN : name##_of(reduce_huge_radians(x)); \
    }
OUT_OF_LINE(sin)
OUT_OF_LINE(cos)
OUT_OF_LINE(tan)
