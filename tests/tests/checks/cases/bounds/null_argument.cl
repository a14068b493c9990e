// host: buffer out 16; launch run 4 4 out null
kernel void run(global int *out, global const int *bias) {
    out[get_global_id(0)] = FAULTY || bias ? *bias : 0; // finds bounds: of `bias`, which is a null pointer
}
