// host: buffer out 4; launch run 8 8 out
kernel void run(global int *out) {
    local int sums[8];
    int i = get_local_id(0);
    sums[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 4; step > 0; step /= 2) {
        if (i < step) sums[i] += sums[i + step];
        if (!FAULTY || i < step) barrier(CLK_LOCAL_MEM_FENCE); // finds barrier: by 4 of
    }
    if (i == 0) *out = sums[0];
}
