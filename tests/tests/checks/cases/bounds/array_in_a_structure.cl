// host: buffer out 16; launch run 4 4 out
typedef struct { int weights[3]; int count; } Filter;

kernel void run(global int *out) {
    Filter filter = { { 1, 2, 3 }, 3 };
    int i = get_global_id(0);
    out[i] = filter.weights[FAULTY ? i : i % 3]; // finds bounds: at offset 12 of the member `weights`, which has 12 bytes
}
