// options: -Werror
kernel void test(global int *out, const global int *in, volatile global int *flag)
{
    global float *punned = out;
    //                     ^ error: converting 'global int *' to 'global float *' mixes incompatible pointer types
    out = in;
    //  ^ error: converting 'const global int *' to 'global int *' discards 'const'
    out = flag;
    //  ^ error: converting 'volatile global int *' to 'global int *' discards 'volatile'
}
