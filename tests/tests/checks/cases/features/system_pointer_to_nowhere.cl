// options: -cl-std=CL3.0
// host: system link; system numbers; point link numbers; launch run 8 8 link
kernel void run(global int *global *link) {
    global int *numbers = FAULTY ? (global int *)(1L << 33) : *link;
    numbers[get_global_id(0)]++; // finds bounds: through a wild pointer
}
