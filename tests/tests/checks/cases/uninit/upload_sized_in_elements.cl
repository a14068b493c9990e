// host: buffer in 64 unset; buffer out 64 unset
// faulty: write in 0 16
// repaired: write in 0 64
// host: launch run 16 8 out in
kernel void run(global int *out, global const int *in) {
    out[get_global_id(0)] = 2 * in[get_global_id(0)]; // finds uninit: offset 16 of `in`
}
