// host: buffer a 64; buffer b 64; map a read
// faulty: launch run 16 8 a b
// repaired: launch run 16 8 b a
kernel void run(global int *out, global int *in) {
    out[get_global_id(0)] = in[get_global_id(0)]; // finds api: of `out`, which is mapped for reading
}
