// host: buffer out 32; buffer count 4; launch run 8 8 out count
kernel void run(global int *out, global int *count) {
    int seen = *count; // other side
    out[get_local_id(0)] = seen;
    barrier(FAULTY ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
    if (get_local_id(0) == 0) *count = seen + 1; // finds race: of `count`
}
