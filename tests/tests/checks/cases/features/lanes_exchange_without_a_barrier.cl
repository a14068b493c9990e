// options: -cl-std=CL3.0
// host: buffer out 128; launch run 32 32 out
kernel void run(global int *out) {
    local int shared[32];
    int i = get_local_id(0);
    shared[i] = sub_group_reduce_add(i); // other side
    if (!FAULTY) sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = shared[i ^ 1]; // finds race: `shared`
}
