// host: buffer out 32; launch run 8 8 out
kernel void run(global int *out) {
    local int sums[8];
    int i = get_local_id(0);
    sums[i] = 1;
    for (int step = 1; step < 8; step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        int earlier = i >= step ? sums[i - step] : 0; // finds race: races with the write
        if (!FAULTY) barrier(CLK_LOCAL_MEM_FENCE);
        sums[i] += earlier; // other side
    }
    out[i] = sums[i];
}
