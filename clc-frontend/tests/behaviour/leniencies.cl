// What the specification forbids and docs/language.md allows.
#include "expect.h"

static int never_called(int n) { return never_called(n - 1); }

int lookup(int index)
{
    static constant int table[] = { 4, 5 };
    return table[index];
}

kernel void test(global int *zeros)
{
    float2 v = 3;
    uchar2 bytes = 100;
    expect(all(v * 0.5 == 1.5f) && all(bytes + 1 == (uchar2)101));
    int4 short_list = { 1, 2 };
    expect(all(short_list == (int4)(1, 2, 0, 0)));
    half h = 2049;
    double d = 1e300;
    expect(h == 2048 && has_type(h + h, half) && d > FLT_MAX);
    long long wide = 1LL << 62;
    expect(sizeof wide == 8 && lookup(1) == 5);
    expect(has_type(sqrt(4), float) && clamp(v.x, 0, 1) == 1 && ctz(8) == 3);
    const int length = 3;
    int sized_by_a_constant[length];
    expect(sizeof sized_by_a_constant == 12 && (v.x ? 1 : 2) == 1 && (++v).x == 4);
}
