// options: -cl-std=CL3.0
// host: svm numbers 32; launch run 8 8 numbers
kernel void run(global int *numbers) {
    numbers[get_global_id(0) + FAULTY] = 1; // finds bounds: at offset 32 of `numbers`, which has 32 bytes
}
