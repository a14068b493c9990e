// options: -D STEP=add(&n,1);add(&n,2); -D 'QUOTE(x)=#x' -DFLAG -DEMPTY= -DGONE -U GONE -D TEXT=\"a\" -Itests/include/with\ space
#include "expect.h"
#include "spaced.h"

void add(int *n, int more) { *n += more; }

kernel void test(global int *zeros)
{
    int n = 0;
    STEP
    expect(n == 3);
    expect(sizeof QUOTE(a+b) == 4 && FLAG == 1 && EMPTY TEXT[0] == 'a');
    expect(FROM_SPACED_FOLDER == 7);
#ifndef GONE
    expect(__OPENCL_C_VERSION__ == CL_VERSION_1_2);
#endif
}
