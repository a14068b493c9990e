// options: -cl-std=CL3.0
// host: svm link 8; system numbers read_only; point link numbers; launch run 1 1 link
kernel void run(global int *global *link) {
    (*link)[1023 + FAULTY] = (*link)[1024]; // finds bounds: write of 4 bytes through a wild pointer
}
