// host: buffer whole 512 unset; buffer out 64; part in whole 256 64
// faulty: write whole 0 64
// repaired: write whole 256 64
// host: launch run 16 8 out in
kernel void run(global int *out, global const int *in) {
    out[get_global_id(0)] = in[get_global_id(0)] + 1; // finds uninit: offset 0 of `in`
}
