// host: buffer total 4; launch run 16 8 total
kernel void run(global int *total) {
#if FAULTY
    *total += get_global_id(0); // finds race: offset 0 of `total`
#else
    atomic_add(total, get_global_id(0));
#endif
}
