// host: buffer out 4; buffer sum 4; launch run 8 8 out sum
kernel void run(global int *out, global int *sum) {
    atomic_add(sum, 2); // other side
    barrier(FAULTY ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) *out = *sum; // finds race: of `sum`
}
