// options: -cl-std=CL3.0
// host: buffer out 8 unset; launch run 1 1 out
static void put(int *place, int value) {
    *place = value; // finds uninit: is stored in global memory
}

kernel void run(global int *out) {
    local int shared;
    int unset, own;
    put(&shared, unset);
    put(&own, unset);
    put(out, FAULTY ? own : 1);
    out[1] = out[0];
}
