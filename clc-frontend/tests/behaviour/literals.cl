#include "expect.h"

enum small { A, B = 5, C };
enum negative { MINUS = -1 };
enum wide { BIT_40 = 1ULL << 40, NEXT, TOP = 0xffffffffffffffff };
enum __attribute__((packed)) tiny { ONLY = 200 };

kernel void test(global int *zeros)
{
    expect(has_type(1LL, long) && has_type(1ULL, ulong) && sizeof(unsigned long long) == 8);
    expect(1LL << 40 == 0x10000000000 && 0b101 == 5 && 017 == 15);
    expect(has_type(1.0, double) && has_type(1.0f, float) && has_type(1.0h, half) && has_type('a', int));
    expect(0x1.8p1f == 3 && .5e1 == 5 && '\377' == -1);
    expect(sizeof "ab" "c\n" == 5 && "ab" "c\n"[3] == 10);
    expect(C == 6 && has_type(A, int) && (enum negative)MINUS < 0);
    expect(NEXT == 0x10000000001 && TOP + 1 == 0 && sizeof(enum wide) == 8 && sizeof(BIT_40) == 8);
    expect(sizeof(enum tiny) == 1 && sizeof(enum small) == 4);
    expect(true + true == 2 && !false && sizeof(size_t) == 8 && (ptrdiff_t)-1 < 0);
    expect(INFINITY > FLT_MAX && NAN != NAN && as_uint(FLT_MIN) == 0x00800000 && as_uint(M_PI_F) == 0x40490fdb);
    expect(!signbit(NAN) && signbit(-NAN) && has_type(NAN, float));
    expect(INT_MIN == -2147483648 && has_type(INT_MIN, int) && has_type(UINT_MAX, uint) && has_type(LONG_MIN, long));
}
