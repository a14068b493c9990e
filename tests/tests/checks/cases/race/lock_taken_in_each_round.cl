// host: buffer lock 4; buffer total 4; launch run 4 4 lock total
kernel void run(volatile global int *lock, global int *total) {
    for (int round = 0; round < 2; round++) {
        if (!FAULTY) while (atomic_cmpxchg(lock, 0, 1)) {}
        *total += 1; // finds race: of `total`
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        atomic_xchg(lock, 0);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
}
