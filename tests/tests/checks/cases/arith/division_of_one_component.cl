// host: buffer out 16; buffer in 16; launch run 1 1 out in
kernel void run(global int4 *out, global const int4 *in) {
    *out = 12 / (FAULTY ? *in : max(*in, 1)); // finds arith: integer division by zero
}
