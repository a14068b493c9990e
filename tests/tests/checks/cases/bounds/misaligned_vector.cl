// host: buffer out 16; buffer in 32; launch run 1 1 out in
kernel void run(global int4 *out, global const int *in) {
    *out = FAULTY ? *(global const int4 *)(in + 2) : vload4(0, in + 2); // finds bounds: multiple of 16
}
