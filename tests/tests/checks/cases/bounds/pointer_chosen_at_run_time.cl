// host: buffer long 64; buffer short 16; launch run 8 8 long short
kernel void run(global int *a, global int *b) {
    global int *both[] = {a, b};
    int i = get_global_id(0);
    both[i >= 4][FAULTY ? i : i % 4] = 1; // finds bounds: offset 16 of `b`
}
