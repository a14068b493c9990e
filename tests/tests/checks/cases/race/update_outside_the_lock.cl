// host: buffer lock 4; buffer total 4; launch run 4 1 lock total
kernel void run(volatile global int *lock, global int *total) {
    if (FAULTY) *total += 1; // finds race: of `total`
    while (atomic_cmpxchg(lock, 0, 1)) {}
    if (!FAULTY) *total += 1;
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atomic_xchg(lock, 0);
}
