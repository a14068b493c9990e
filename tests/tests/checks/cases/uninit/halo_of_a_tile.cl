// host: buffer out 32; launch run 8 8 out
kernel void run(global int *out) {
    local int tile[9];
    int i = get_local_id(0);
    tile[i] = i;
    if (!FAULTY && i == 0) tile[8] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = tile[i] + tile[i + 1]; // finds uninit: offset 32 of `tile`
}
