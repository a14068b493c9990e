kernel void test(global int *out)
{
    int (^later)(void);
    //   ^ error: a block needs -cl-std=CL2.0 or later
    *out = *out ^ ^{ return 1; }();
    //            ^ error: a block needs -cl-std=CL2.0 or later
    queue_t queue;
    //< error: unknown type name 'queue_t', which needs -cl-std=CL2.0 or later
}
