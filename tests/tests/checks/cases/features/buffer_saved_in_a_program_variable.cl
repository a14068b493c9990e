// options: -cl-std=CL3.0
// host: buffer small 16 unset; buffer large 64; launch save 1 1 small; launch run 1 1 large; launch verify 1 1 small
global int *saved;
constant int *digits;
constant int primes[3] = { 2, 3, 5 };

kernel void save(global int *small) {
    saved = small;
    digits = primes;
}

kernel void run(global int *large) {
    saved[3] = large[7] + digits[2];
    if (FAULTY) saved[4] = 1; // finds bounds: which has 16 bytes
}

kernel void verify(global int *small) {
    if (small[3] != 12) small[-1] = 0;
}
