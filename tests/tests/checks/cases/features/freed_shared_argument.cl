// options: -cl-std=CL3.0
// host: svm numbers 32
// faulty: free numbers
// host: launch run 1 1 numbers+4
kernel void run(global int *numbers) {
    *numbers = 1; // finds bounds: at offset 4 of `numbers`, which has been freed
}
