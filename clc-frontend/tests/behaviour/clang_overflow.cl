#include "expect.h"

constant long EDGES[] = { 0, 1, -1, 2, 127, -128, 255, 46341, -46341, 65536, INT_MAX, INT_MIN, UINT_MAX };

// Each exact result fits a `long`, or is the square of `UINT_MAX`, which no narrower type holds either way.
#define AGREES(name, operator, X, Y, Z)                                                              \
    ({                                                                                               \
        int agrees = 1;                                                                              \
        for (int i = 0; i < 13 * 13; i++) {                                                          \
            X x = EDGES[i / 13];                                                                     \
            Y y = EDGES[i % 13];                                                                     \
            Z z;                                                                                     \
            long exact = (long)x operator y;                                                         \
            agrees &= name(x, y, &z) == ((Z)exact != exact) && z == (Z)exact;                        \
        }                                                                                            \
        agrees;                                                                                      \
    })
#define ALL_AGREE(X, Y, Z)                                                                           \
    (AGREES(__builtin_add_overflow, +, X, Y, Z) && AGREES(__builtin_sub_overflow, -, X, Y, Z)        \
        && AGREES(__builtin_mul_overflow, *, X, Y, Z))

kernel void test(global int *zeros)
{
    expect(ALL_AGREE(int, int, int) && ALL_AGREE(uint, uint, uint) && ALL_AGREE(uint, uint, int));
    expect(ALL_AGREE(int, uint, uint) && ALL_AGREE(uint, int, int) && ALL_AGREE(int, int, uint));
    expect(ALL_AGREE(char, uchar, uchar) && ALL_AGREE(short, int, char) && ALL_AGREE(int, uint, long));
    expect(AGREES(__builtin_sadd_overflow, +, int, int, int) && AGREES(__builtin_umul_overflow, *, uint, uint, uint));
    long signed_result;
    unsigned long long result;
    expect(__builtin_smull_overflow(1L << 32, 1L << 31, &signed_result) && signed_result == LONG_MIN);
    expect(!__builtin_mul_overflow(-1L, 1UL << 63, &signed_result) && signed_result == LONG_MIN);
    expect(__builtin_mul_overflow(ULONG_MAX, ULONG_MAX, &signed_result) && signed_result == 1);
    expect(!__builtin_mul_overflow(LONG_MIN, -1, &result) && result == 1UL << 63);
    expect(__builtin_usubll_overflow(0, 1, &result) && !__builtin_add_overflow(ULONG_MAX, -1, &result));
    uint carry;
    expect(__builtin_addc(UINT_MAX, 0, 1, &carry) == 0 && carry == 1 && __builtin_addc(1, 2, 1, &carry) == 4 && !carry);
    expect(__builtin_subc(0, 0, 1, &carry) == UINT_MAX && carry == 1);
    expect(__builtin_subcll(5, 2, 1, &result) == 2 && !result);
}
