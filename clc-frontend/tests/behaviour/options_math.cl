// options: -cl-std=CL3.0 -cl-single-precision-constant -cl-fast-relaxed-math -Werror -I "tests/include/with space"
#include "expect.h"
#include <spaced.h>

kernel void test(global int *zeros)
{
    expect(has_type(0.1, float) && 0.1 == 0.1f);
    expect(__OPENCL_C_VERSION__ == 300 && __FAST_RELAXED_MATH__ == 1 && __FINITE_MATH_ONLY__ == 1);
    expect(__opencl_c_fp64 == 1 && cl_khr_fp64 == 1 && __IMAGE_SUPPORT__ == 1);
#if !defined __opencl_c_kernel_clock_scope_device
    expect(FROM_SPACED_FOLDER == 7);
#endif
}
