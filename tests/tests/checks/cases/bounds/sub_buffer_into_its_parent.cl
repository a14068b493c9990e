// host: buffer whole 1024; part out whole 256 64; launch run 16 8 out
kernel void run(global int *out) {
    out[get_global_id(0) + FAULTY] = 1; // finds bounds: offset 64 of `out`, which has 64 bytes
}
