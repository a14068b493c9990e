// host: buffer in 64 unset; buffer out 64
// faulty: map in read
// repaired: map in write
// host: unmap in; launch run 16 8 out in
kernel void run(global int *out, global const int *in) {
    out[get_global_id(0)] = in[get_global_id(0)] + 1; // finds uninit: of `in`
}
