// host: buffer out 4; launch run 1 1 out
kernel void run(global int *out) {
    int pair[2] = {1, 2};
    *out = pair[1 + FAULTY]; // finds bounds: offset 8 of `pair`
}
