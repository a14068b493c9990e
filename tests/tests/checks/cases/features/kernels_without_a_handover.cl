// options: -cl-std=CL3.0
// host: svm flag 4 atomic; svm data 8; launch give 1 1 flag data; queue other; launch take 1 1 flag data
kernel void give(global atomic_int *flag, global int *data) {
    data[0] = 5; // finds race: no event orders the two
    if (!FAULTY) atomic_store(flag, 1);
}

kernel void take(global atomic_int *flag, global int *data) {
    while (!FAULTY && !atomic_load(flag)) {}
    data[1] = data[0]; // other side
}
