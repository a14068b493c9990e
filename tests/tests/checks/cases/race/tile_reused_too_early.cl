// host: buffer out 32; buffer in 64; launch run 8 8 out in
kernel void run(global int *out, global const int *in) {
    local int tile[8];
    int i = get_local_id(0), total = 0;
    for (int start = 0; start < 16; start += 8) {
        tile[i] = in[start + i]; // other side
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < 8; k++) total += tile[k]; // finds race: no barrier(CLK_LOCAL_MEM_FENCE)
        if (!FAULTY) barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[i] = total;
}
