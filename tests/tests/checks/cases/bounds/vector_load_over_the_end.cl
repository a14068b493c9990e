// host: buffer out 64; buffer in 56; launch run 4 4 out in 14
kernel void run(global int4 *out, global const int *in, int n) {
    int i = get_global_id(0);
    if (4 * i + (FAULTY ? 0 : 3) < n) out[i] = vload4(i, in); // finds bounds: read of 16 bytes at offset 48 of `in`
}
