// host: buffer out 60; launch run 16 8 out 15
kernel void run(global int *out, int n) {
    int i = get_global_id(0);
    if (i < n + FAULTY) out[i] = i; // finds bounds: write of 4 bytes at offset 60 of `out`, which has 60 bytes
}
