// host: buffer out 32; launch run 8 8 out
constant int primes[] = {2, 3, 5, 7};

kernel void run(global int *out) {
    int i = get_global_id(0);
    out[i] = primes[i % (4 + FAULTY)]; // finds bounds: offset 16 of `primes`
}
