// options: -w -Werror
#pragma OPENCL EXTENSION cl_vendor_magic : enable
#define NONE 0

int sometimes(int n) { if (n) return 1; }

kernel void test(global int *out, const global int *in, volatile global int *flag)
{
    global float *punned = out;
    out = in;
    out = flag;
    *out = sometimes(*in) / NONE;
}
