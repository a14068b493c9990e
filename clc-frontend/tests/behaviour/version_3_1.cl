// options: -cl-std=CL3.1
#include "expect.h"

kernel void test(global int *zeros)
{
    expect(__OPENCL_C_VERSION__ == CL_VERSION_3_1 && CL_VERSION_3_1 == 310);

    expect(bitfield_insert(0xffff0000u, 0x1234u, 12, 8) == 0xfff34000u);
    expect(bitfield_insert(5, 9, 0, 32) == 9 && bitfield_insert(5, 9, 32, 0) == 5);
    expect(bitfield_extract_signed(0xf00u, 8, 4) == -1 && bitfield_extract_unsigned(-1L, 60, 4) == 15);
    expect(bitfield_extract_signed(-1, 3, 0) == 0 && bitfield_extract_unsigned((char2)(-2, 6), 1, 2).y == 3);
    expect(bit_reverse((uchar)3) == 0xc0 && bit_reverse(0x12345678) == 0x1e6a2c48 && bit_reverse(1L) == LONG_MIN);

    expect(dot((uchar4)(255), (uchar4)(1, 2, 3, 4)) == 2550 && dot((char4)(-1), (uchar4)(255)) == -1020);
    expect(dot_acc_sat((uchar4)(1), (uchar4)(1), UINT_MAX - 2) == UINT_MAX);
    expect(dot_acc_sat((char4)(-1), (char4)(1), INT_MIN + 2) == INT_MIN);
    expect(dot_4x8packed_su_int(0xff, 0xff) == -255 && dot_4x8packed_uu_uint(0x02ff, 0x03ff) == 65031);
    expect(dot_acc_sat_4x8packed_ss_int(0xff, 0xff, 6) == 7);
}
