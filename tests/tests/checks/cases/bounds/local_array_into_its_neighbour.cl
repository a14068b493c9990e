// host: buffer out 32; launch run 8 8 out
kernel void run(global int *out) {
    local int first[8], second[8];
    int i = get_local_id(0);
    first[i] = second[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[i] = second[i] + first[FAULTY ? i + 1 : (i + 1) % 8]; // finds bounds: offset 32 of `first`, which has 32 bytes
}
