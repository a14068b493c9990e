// host: buffer out 16; buffer in 16; launch run 4 4 out in
kernel void run(global int *out, global const int *in) {
    int i = get_global_id(0), count = in[i];
    out[i] = FAULTY || count ? 12 / count : 0; // finds arith: integer division by zero
}
