// host: buffer sums 64 unset
// repaired: fill sums 0 64
// host: launch run 16 8 sums
kernel void run(global int *sums) {
    sums[get_global_id(0)] += 1; // finds uninit: offset 0 of `sums`
}
