// options: -cl-std=CL3.0
// host: svm link 8; svm numbers 256
// faulty: point link numbers+260
// repaired: point link numbers+252
// host: launch run 1 1 link
kernel void run(global int *global *link) {
    **link = 1; // finds bounds: at offset 260 of an allocation that was reached by its address, which has 256 bytes
}
