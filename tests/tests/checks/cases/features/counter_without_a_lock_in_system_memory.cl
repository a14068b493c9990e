// options: -cl-std=CL3.0
// host: system lock; buffer count 4; launch run 4 1 lock count
kernel void run(global atomic_int *lock, global int *count) {
    while (!FAULTY && atomic_exchange(lock, 1)) {}
    ++*count; // finds race: `count`
    atomic_store(lock, 0);
}
