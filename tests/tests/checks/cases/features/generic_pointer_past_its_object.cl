// options: -cl-std=CL3.0
// host: buffer out 32; launch run 8 8 out
static int get(const int *numbers, int index) {
    return numbers[index]; // finds bounds: at offset 8 of `own`, which has 8 bytes
}

kernel void run(global int *out) {
    int i = get_global_id(0), own[2] = { 1, 2 };
    out[i] = get(i % 2 ? (int *)&out[i] : &own[0], i % 2 ? 0 : 1 + FAULTY);
}
