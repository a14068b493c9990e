// host: buffer out 16; buffer exponents 12; launch run 4 4 out exponents
kernel void run(global float *out, global int *exponents) {
    int i = get_global_id(0);
    if (FAULTY || i < 3) out[i] = frexp(8.0f, exponents + i); // finds bounds: offset 12 of `exponents`
}
