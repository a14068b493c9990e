// host: buffer out 16 write_only; launch run 4 4 out
kernel void run(global int *out) {
    int i = get_global_id(0);
    out[i] = FAULTY ? out[i] + 1 : 1; // finds bounds: of `out`, which is write-only
}
