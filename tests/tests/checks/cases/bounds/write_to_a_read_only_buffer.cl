// faulty: buffer out 16 read_only
// repaired: buffer out 16
// host: launch run 4 4 out
kernel void run(global int *out) {
    out[get_global_id(0)] = 1; // finds bounds: of `out`, which is read-only
}
