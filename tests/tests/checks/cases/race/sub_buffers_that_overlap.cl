// host: buffer whole 1024; part in whole 0 512
// faulty: part out whole 256 512
// repaired: part out whole 512 512
// host: launch run 128 8 out in
kernel void run(global int *out, global const int *in) {
    int i = get_global_id(0);
    int value = in[i]; // finds race: offset 256 of `in`
    out[i] = -value; // other side
}
