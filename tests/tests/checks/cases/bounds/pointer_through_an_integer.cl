// host: buffer out 64; launch run 1 1 out
kernel void run(global char *out) {
    size_t rounded = ((size_t)(out + 50) + 15 * FAULTY) & ~(size_t)15;
    *(global int *)rounded = 1; // finds bounds: offset 64 of `out`
}
