// host: buffer out 128; launch run 8x4 4x2 out
kernel void run(global int *out) {
    int x = get_global_id(0), y = get_global_id(1);
    out[FAULTY ? x * 8 + y : y * 8 + x] = 1; // finds bounds: offset 128 of `out`
}
