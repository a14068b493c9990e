// host: buffer out 64; buffer in 64; launch run 16 8 out in
kernel void run(global int *out, global const int *in) {
    int i = get_global_id(0);
    out[i] = in[FAULTY || i > 0 ? i - 1 : 0]; // finds bounds: read of 4 bytes at offset -4 of `in`
}
