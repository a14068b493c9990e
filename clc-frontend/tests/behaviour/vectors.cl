#include "expect.h"

int4 count_up(int *calls) { ++*calls; return (int4)(1, 2, 3, 4); }

constant float4 program_vector = (float4)((float2)(1, 2), 3, 4).wzyx * 2;

kernel void test(global int *zeros)
{
    int4 v = (int4)(1, (int2)(2, 3), 4);
    int16 wide = (int16)(v, v + 4, (int8)(v + 8, v + 12));
    expect(all(v.wzyx == (int4)(4, 3, 2, 1)) && all(v.xxy == (int3)(1, 1, 2)) && v.b == 3);
    expect(wide.sF == 16 && wide.hi.lo.odd.y == 12 && all(wide.even.s07 == (int2)(1, 15)));
    expect(all(program_vector == (float4)(8, 6, 4, 2)));
    expect(sizeof(char3) == 4 && __alignof__(double16) == 128 && vec_step(int3) == 4 && vec_step(v.x) == 1);

    v.wx = v.xw;
    v.hi.x += 10;
    v.y++;
    expect(all(v == (int4)(4, 3, 13, 1)));
    int3 three = (int3)(1, 2, 3);
    three.hi = (int2)(7, 8);
    expect(all(three == (int3)(1, 2, 7)) && three.even.y == 7);
    global int4 *shared = (global int4 *)zeros;
    shared[1].zx = (int2)(5, 6);
    expect(zeros[4] == 6 && zeros[5] == 0 && zeros[6] == 5 && shared[1].z == 5);

    int index = 2, calls = 0;
    v[index] = 9;
    expect(v.z == 9 && count_up(&calls)[index] == 3 && all(count_up(&calls).xy == (int2)(1, 2)) && calls == 2);

    float2 f = (float2)(1, NAN);
    expect(all((f == f) == (int2)(-1, 0)) && all(!v.xy == 0) && all((v.xy && (int2)(0, 1)) == (int2)(0, -1)));
    expect(has_type((double2)0 < 1, long2) && has_type((uchar4)0 == (uchar4)0, char4));
    expect(all(((int2)(-1, 1) ? (float2)(5, 6) : 7) == (float2)(5, 7)));
    uchar2 bytes = (uchar2)(200, 1);
    expect(all(bytes + bytes == (uchar2)(144, 2)) && all(bytes << (uchar2)9 == (uchar2)(144, 2)));
    bool yes = true;
    expect(all((uchar2)yes == (uchar2)255) && all((int2)2.9f == 2));
    expect((int4)(calls++).w == 2 && calls == 3);
}
