// host: buffer out 4; launch run 16 16 out local:64
kernel void run(global int *out, volatile local int *sums) {
    int i = get_local_id(0);
    sums[i] = i;
    for (int half_size = 8; half_size > 0; half_size /= 2) {
        if (!FAULTY || half_size > 2) barrier(CLK_LOCAL_MEM_FENCE);
        if (i < half_size) sums[i] += sums[i + half_size]; // finds race: of `sums`
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i == 0) *out = sums[0];
}
