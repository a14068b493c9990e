#include "expect.h"

kernel void test(global int *zeros)
{
    int zero = *zeros, twelve = zero + 12;
    expect(__builtin_ffs(twelve) == 3 && __builtin_ffs(zero) == 0 && __builtin_ffsll(1LL << 40) == 41);
    expect(__builtin_parity(twelve) == 0 && __builtin_parity(7) == 1 && __builtin_parityl(1L << 63) == 1);
    expect(__builtin_clrsb(twelve) == 27 && __builtin_clrsb(-1) == 31 && __builtin_clrsbl(-twelve) == 59);
    expect(__builtin_clzs(twelve) == 12 && __builtin_ctzs(0x100) == 8 && __builtin_popcountg((uchar)0xf1) == 5);
    expect(__builtin_clzg((uchar)1) == 7 && __builtin_clzg(0ul, -4) == -4 && __builtin_ctzg(8u, -4) == 3);
    expect(__builtin_bitreverse8(twelve) == 0x30 && __builtin_bitreverse16(1) == 0x8000);
    expect(__builtin_bitreverse32(6) == 0x60000000 && __builtin_bitreverse64(twelve) == 3UL << 60);
    expect(__builtin_rotateleft8(0x81, 9) == 3 && __builtin_rotateright16(0x8001, 1) == 0xc000);
    expect(__builtin_rotateright32(twelve, zero) == 12 && __builtin_rotateleft64(twelve, 61) == (1UL << 63) + 1);
    expect(__builtin_abs(-twelve) == 12 && has_type(__builtin_abs(1), int) && __builtin_llabs(-1L << 40) == 1L << 40);
    expect(__builtin_align_up(twelve + 1, 4) == 16 && __builtin_align_down(-twelve - 1, 4) == -16);
    expect(__builtin_is_aligned(twelve, 4) && !__builtin_is_aligned(twelve, 8) && __builtin_align_up(twelve, 4) == 12);
    int4 vector;
    char *bytes = (char *)&vector;
    expect(__builtin_align_up(bytes + 1, 8) == bytes + 8 && __builtin_align_down(bytes + 15, 8) == bytes + 8);
}
