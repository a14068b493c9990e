// host: buffer out 4; launch run 1 1 out -0.5
kernel void run(global uint *out, float x) {
    *out = FAULTY ? convert_uint_rtn(x) : convert_uint_rtz(x); // finds arith: to an unsigned integer of 32 bits
}
