// options: -cl-std=CL2.0
kernel void consume(read_only pipe int in) {}
//                            ^ error: unknown type name 'pipe': the device does not have pipes

kernel void test(global int *out)
{
    queue_t queue;
    //< error: unknown type name 'queue_t': the device does not have device-side enqueue
    work_group_commit_write_pipe(*out, 1 + 2);
    //< error: use of undeclared function 'work_group_commit_write_pipe': the device does not have pipes
    int (^later)(void);
    //   ^ error: unexpected '^': the device does not have blocks
}
