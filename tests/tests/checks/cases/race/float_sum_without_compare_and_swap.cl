// host: buffer total 4; launch run 16 8 total
kernel void run(global uint *total) {
    uint seen = *total, expected; // finds race: races with the atomic update
    do {
        expected = seen;
        uint sum = as_uint(as_float(expected) + 1.5f);
#if FAULTY
        atomic_add(total, sum - expected); // other side
#else
        seen = atomic_cmpxchg(total, expected, sum);
#endif
    } while (seen != expected);
}
