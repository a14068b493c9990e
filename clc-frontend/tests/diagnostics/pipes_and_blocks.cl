// options: -cl-std=CL2.0
kernel void test(global int *out, pipe int in)
{
    void (^put)(void) = ^{ *out = write_pipe(in, out); };
    //                            ^ error: `write_pipe` takes a `write_only` pipe, not a `read_only` one
}
