// options: -cl-std=CL3.0
// device: minimal
kernel void test(global atomic_int *counter, char4 bytes)
{
    atomic_fetch_add_explicit(counter, 1, memory_order_relaxed, memory_scope_work_group);
    atomic_fetch_add(counter, 1);
    //< error: 'atomic_fetch_add' needs '__opencl_c_atomic_order_seq_cst', which the device does not have
    dot(bytes, bytes);
    //< error: 'dot' needs 'cl_khr_integer_dot_product', which the device does not have
    memory_order_seq_cst;
    //< error: use of undeclared identifier 'memory_order_seq_cst'
}

kernel void consume(read_only pipe int in) {}
//                            ^ error: a pipe needs '__opencl_c_pipes', which the device does not have
kernel void produce(global int *out) { ^{ *out = 1; }(); }
//                                     ^ error: a block needs '__opencl_c_device_enqueue', which the device does not have
