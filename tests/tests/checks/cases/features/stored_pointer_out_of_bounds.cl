// options: -cl-std=CL3.0
// host: svm link 8; svm numbers 32; point link numbers; launch run 8 8 link
kernel void run(global int *global *link) {
    (*link)[get_global_id(0) + FAULTY] = 1; // finds bounds: at offset 32 of an allocation that was reached by its address
}
