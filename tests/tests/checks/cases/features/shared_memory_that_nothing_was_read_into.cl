// options: -cl-std=CL3.0
// host: buffer numbers 32; svm shared 32 unset
// repaired: download numbers shared
// host: launch run 8 8 numbers shared
kernel void run(global int *numbers, global int *shared) {
    numbers[get_global_id(0)] = shared[get_global_id(0)]; // finds uninit: `shared`
}
