// host: buffer a 68; buffer b 68
// faulty: launch run 16 8 a a
// repaired: launch run 16 8 b a
kernel void run(global int *out, global const int *in) {
    int i = get_global_id(0);
    int sum = in[i] + in[i + 1]; // other side
    out[i] = sum; // finds race: offset 4 of `out` races with the read
}
