// options: -cl-std=CL2.0
kernel void both(read_write pipe int ends) {}
//                          ^ error: a pipe cannot be 'read_write'
kernel void of_samplers(pipe sampler_t in) {}
//                      ^ error: a pipe cannot carry packets of type 'sampler_t'
kernel void given(reserve_id_t id) {}
//                             ^ error: a kernel's parameter cannot have the type 'reserve_id_t'

kernel void test(read_only pipe int in, write_only pipe int out, global float *other)
{
    pipe int own;
    //       ^ error: a pipe can only be a function's parameter
    int packet;
    read_pipe(out, &packet);
    //< error: `read_pipe` takes a `read_only` pipe, not a `write_only` one
    write_pipe(out, other);
    //< error: `write_pipe` cannot move a packet of type `int` through a `global float *`
    reserve_read_pipe(in);
    //< error: `reserve_read_pipe` takes 2 arguments, but is given 1
    &in;
    //< error: cannot take the address of a pipe
}
