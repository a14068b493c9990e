// host: buffer out 64 host; launch run 16 8 out
kernel void run(global int *out) {
    out[get_global_id(0) * (1 + FAULTY)] = 1; // finds bounds: offset 64 of `out`
}
