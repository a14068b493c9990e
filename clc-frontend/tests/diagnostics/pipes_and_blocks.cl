// options: -cl-std=CL2.0
kernel void test(global int *out)
{
    queue_t queue;
    //< error: unknown type name 'queue_t': the device does not have device-side enqueue
    int (^later)(void);
    //   ^ error: unexpected '^': the device does not have blocks
}
