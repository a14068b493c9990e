// options: -cl-std=CL3.0
// host: buffer out 32; launch run 8 8 out
int table[8];
int *start = table;

kernel void run(global int *out) {
    int i = get_global_id(0);
    out[i] = start[i + FAULTY]; // finds bounds: at offset 32 of `table`, which has 32 bytes
}
