#include "expect.h"

typedef struct { short low, high; } Halves;
constant float ONE = __builtin_astype(0x3f800000, float);

kernel void test(global int *zeros)
{
    int4 a = (int4)(1, -2, 3, 4) + *zeros, b = a + 10;
    expect(ONE == 1 && __builtin_astype((ushort)0x3c00, half) == 1 && __builtin_astype(a, int3).z == 3);
    expect(__builtin_bit_cast(Halves, a.z).low == 3 && __builtin_bit_cast(int, ((Halves){ 0, 1 })) == 65536);
    expect(__builtin_astype(__builtin_astype(zeros, ulong), global int *) == zeros);
    expect(all(__builtin_shufflevector(a, b, 7, 0, 5) == (int3)(14, 1, 8)) && __builtin_shufflevector(a, a, -1, 2).y == 3);
    expect(all(__builtin_shufflevector(a, (uint4)(3, 3, 0, 1)) == a.wwxy) && __builtin_vectorelements(float3) == 3);
    expect(all(__builtin_convertvector(a, float4) == (float4)(1, -2, 3, 4)) && __builtin_convertvector(a, uchar4).y == 254);
    expect(__builtin_reduce_add(a) == 6 && __builtin_reduce_mul(a) == -24 && __builtin_reduce_min(a) == -2);
    expect(__builtin_reduce_max(as_uint4(a)) == -2u && __builtin_reduce_or(b) == 15 && __builtin_reduce_max((float2)(NAN, 1)) == 1);
    expect(all(__builtin_elementwise_abs(a) == (int4)(1, 2, 3, 4)) && __builtin_elementwise_abs(-1.5f) == 1.5f);
    expect(__builtin_elementwise_max(a, -a).y == 2 && __builtin_elementwise_min(2.0f, NAN) == 2);
    expect(__builtin_elementwise_roundeven((float2)2.5f).x == 2 && __builtin_elementwise_add_sat(a, (int4)INT_MAX).x == INT_MAX);

    expect(__builtin_sqrtf(a.w) == 2 && has_type(__builtin_sqrtf(4.0), float) && has_type(__builtin_fabs(1.0f), double));
    expect(has_type(__builtin_floorf16(1), half) && __builtin_llrint(-2.5) == -2 && has_type(__builtin_lrintf(1), long));
    expect(__builtin_isnan(NAN) == 1 && __builtin_isless(1.0, 2.0) && __builtin_signbitf(-0.0f) && !__builtin_isfinite(INFINITY));
    expect(__builtin_isinf_sign(-INFINITY) == -1 && __builtin_isinf_sign(__builtin_inff16()) == 1 && !__builtin_isinf_sign(NAN));
#define CLASS(x) __builtin_fpclassify(1, 2, 3, 4, 5, x)
    expect(CLASS(__builtin_nanf16("")) == 1 && CLASS(INFINITY) == 2 && CLASS(1.0) == 3 && CLASS(1e-40f) == 4 && CLASS(-0.0) == 5);
    expect(__builtin_unpredictable(a.z) == 3 && __builtin_expect_with_probability(a.w, 1, 0.5) == 4);
}
