// options: -Werror
#include "expect.h"

#define OVERLOAD __attribute__((overloadable))

OVERLOAD int kind(long x) { return 1; }
OVERLOAD int kind(long long x) { return 2; }
OVERLOAD int kind(unsigned long long x) { return 3; }
OVERLOAD int kind(ulong x) { return 4; }
OVERLOAD int kind(const long long *x) { return 5; }
OVERLOAD int kind(const long *x) { return 6; }

// Wherever there is no such choice, the two are one type.
OVERLOAD int only(int x) { return 1; }
OVERLOAD int only(long x) { return 2; }
OVERLOAD int pair(long x, int y) { return 1; }
OVERLOAD int pair(long long x, float y) { return 2; }
OVERLOAD long declared(long x);
OVERLOAD long long declared(long long x) { return x + 1; }
long plain(long *x);
long long plain(long long *x) { return *x; }
typedef long Wide;
typedef long long Wide;
typedef long long Pair __attribute__((ext_vector_type(2)));
extern constant long TABLE[];
constant long long TABLE[] = { 8 };

kernel void test(global long long *zeros)
{
    long one = 1;
    long long two = 2, *mixed = &one;
    expect(kind(one) == 1 && kind(two) == 2 && kind(1ULL) == 3 && kind(1UL) == 4 && kind(&two) == 5 && kind(&one) == 6);
    expect(kind(one + two) == 2 && kind(two + 1UL) == 3 && kind(1u + two) == 2 && -1LL > 1UL && sizeof two == 8);
    expect(only(two) == 2 && pair(two, 1) == 1 && declared(one) == 2 && declared(3) == 4 && plain(&two) == 2);
    expect(_Generic(two, long: 1, long long: 2) == 2 && _Generic(two, long: 1, default: 2) == 1 && TABLE[0] == 8);
    expect(mixed - &one == 0 && max(two, one) == 2 && atom_add(zeros, two) == 0 && vload2(0, zeros).x == 2);
    expect(all((Pair)3 * two == (long2)6) && all(((long2)(-1, 0) ? two : one) == (long2)(2, 1)));
}
