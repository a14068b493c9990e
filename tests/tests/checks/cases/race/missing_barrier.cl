// host: buffer out 64; launch run 16 8 out
kernel void run(global int *out) {
    local int tile[8];
    int i = get_local_id(0);
    tile[i] = i; // other side
    if (!FAULTY) barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[i / 2]; // finds race: read of 4 bytes at offset 0 of `tile` races with the write
}
