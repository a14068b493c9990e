// Operands are variables, so that the checker cannot fold them.
#include "expect.h"

int next(int *counter) { return ++*counter; }

kernel void test(global int *zeros)
{
    int one = 1, seven = 7, minus = -1, most = INT_MAX;
    uint unsigned_one = 1;
    uchar byte = 200;
    char signed_byte = -128;
    float one_and_a_half = 1.5f;

    expect(one + seven * 2 << 1 == 30 && (one | seven & 2 ^ 4) == 7 && seven - one - one == 5);
    expect(-seven / 2 == -3 && -seven % 2 == -1 && -seven >> 1 == -4 && -unsigned_one >> 31 == 1);
    expect(minus > unsigned_one && (long)minus < unsigned_one && byte + byte == 400 && -signed_byte == 128);
    expect(one << (32 + one) == 2 && (long)one << (32 + one) == 0x200000000 && byte << seven == 25600);
    expect(most + one == INT_MIN);
    expect((int)-one_and_a_half == -1 && (uchar)(byte * 2) == 144 && (bool)(one_and_a_half / 4) == 1);
    expect((ulong)minus == ULONG_MAX && (long)-unsigned_one == 0xffffffff && (float)-unsigned_one == 0x1p32f);
    expect(has_type(byte + byte, int) && has_type(one + one_and_a_half, float) && has_type(byte ? 1u : 2L, long));

    byte += 100;
    signed_byte--;
    seven *= one_and_a_half;
    expect(byte == 44 && signed_byte == 127 && seven == 10);
    bool flag = false;
    flag += 2;
    expect(flag == 1 && ++one_and_a_half == 2.5f && one_and_a_half-- == 2.5f && one_and_a_half == 1.5f);

    int calls = 0;
    expect(!(calls && next(&calls)) && (one || next(&calls)) && (one ? 5 : next(&calls)) == 5 && calls == 0);
    expect(sizeof(next(&calls)) == 4 && calls == 0);
    int table[3] = { 0 };
    table[next(&calls)] += 5;
    expect(calls == 1 && table[1] == 5 && 1[table] == 5);
    expect((next(&calls), next(&calls)) == 3);
    int a, b;
    a = b = byte = 257 + calls;
    expect(a == 4 && b == 4 && (a > 5 ? 1 : a > 3 ? 2 : 3) == 2);

    // Neither traps.
    int unused = one / zeros[0] + (int)(one_and_a_half / zeros[0]) + (most + one) / minus;
    float nan = zeros[0] / (float)zeros[0];
    expect(!(nan < 0) && !(nan >= 0) && nan != nan && nan && as_uint(-(float)zeros[0]) == 0x80000000);
}
