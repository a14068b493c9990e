// host: buffer out 4; launch run 1 1 out
int sum(const int *values, int count) {
    int total = 0;
    while (count--) total += *values++; // finds bounds: offset 12 of `three`
    return total;
}

kernel void run(global int *out) {
    int three[] = {1, 2, 3}, five[] = {1, 2, 3, 4, 5};
    *out = sum(five, 5) + sum(three, FAULTY ? 5 : 3);
}
