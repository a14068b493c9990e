#pragma OPENCL EXTENSION cl_vendor_magic : enable
//                       ^ warning: the device does not have the extension `cl_vendor_magic`
#define NONE 0

int sometimes(int n) { if (n) return 1; }
//  ^ warning: this function can end without returning a value

kernel void test(global int *out, const global int *in, volatile global int *flag)
{
    global float *punned = out;
    //                     ^ warning: converting 'global int *' to 'global float *' mixes incompatible pointer types
    out = in;
    //  ^ warning: converting 'const global int *' to 'global int *' discards 'const'
    out = flag;
    //  ^ warning: converting 'volatile global int *' to 'global int *' discards 'volatile'
    *out = sometimes(*in) / NONE;
    //                    ^ warning: this divides by zero
}
