// options: -cl-std=CL3.0
// host: buffer out 128; launch run 32 32 out
kernel void run(global int *out) {
    local int shared[32];
    int i = get_local_id(0);
    shared[i] = i; // other side
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    if (i >= 16) out[i] = shared[i ^ (FAULTY ? 16 : 8)]; // finds race: `shared`
}
