// options: -Wall -Wextra -Wno-shadow -Werror -Wno-incompatible-pointer-types -Wno-error=int-conversion
kernel void test(global int *out, const global float *in)
{
    out = in;
    *out = in;
    //   ^ warning: converting 'const global float *' to 'int' makes an integer of a pointer
    int one[1] = { 1, 2 };
    //                ^ error: excess values in this initializer are ignored
}
