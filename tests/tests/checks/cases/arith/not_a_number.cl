// host: buffer out 4; launch run 1 1 out -1.0
kernel void run(global int *out, float x) {
    float root = sqrt(x);
    *out = FAULTY || !isnan(root) ? (int)root : 0; // finds arith: NaN is converted
}
