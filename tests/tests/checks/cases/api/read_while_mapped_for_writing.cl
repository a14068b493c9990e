// host: buffer in 64; buffer out 64; map in write
// repaired: unmap in
// host: launch run 16 8 out in
kernel void run(global int *out, global const int *in) {
    out[get_global_id(0)] = in[get_global_id(0)]; // finds api: of `in`, which is mapped for writing
}
