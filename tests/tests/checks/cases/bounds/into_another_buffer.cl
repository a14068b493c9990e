// host: buffer a 64; buffer b 64; launch run 1 1 a b
kernel void run(global int *a, global int *b) {
    b[0] = 1;
    a[FAULTY ? 1 << 28 : 15] = 2; // finds bounds: offset 1073741824 of `a`
}
