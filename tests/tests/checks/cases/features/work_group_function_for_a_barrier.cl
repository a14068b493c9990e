// options: -cl-std=CL3.0
// host: buffer out 32; launch run 8 8 out
kernel void run(global int *out) {
    local int shared[8];
    int i = get_local_id(0);
    shared[i] = i; // other side
    int sum = work_group_reduce_add(i) + work_group_broadcast(i, 3);
    if (!FAULTY) barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = shared[7 - i] + sum; // finds race: `shared`
}
