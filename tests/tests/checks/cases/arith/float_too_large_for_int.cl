// host: buffer out 4; launch run 1 1 out 3e9
kernel void run(global int *out, float x) {
    *out = FAULTY ? (int)x : convert_int_sat(x); // finds arith: 3000000000.0 is converted without _sat to a signed
}
