// options: -cl-std=CL3.0
// host: svm link 8; svm numbers 32; point link numbers
// faulty: free numbers
// host: svm successor 32; launch run 1 1 link
kernel void run(global int *global *link) {
    **link = 1; // finds bounds: which has been freed
}
