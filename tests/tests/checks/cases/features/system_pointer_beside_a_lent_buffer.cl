// options: -cl-std=CL3.0
// host: system numbers; lend lent numbers 16; svm link 8; point link numbers+16
// host: launch run 1 1 lent numbers numbers+16 link
static int get(global int *numbers, int index) {
    return numbers[index]; // finds bounds: at offset 16 of `lent`, which has 16 bytes
}

kernel void run(global int *lent, global int *whole, global int *rest, global int *global *link) {
    int sum = whole[9] + rest[1] + get(*link, 2) + get(*link, -1);
    if (sum != 9 + 5 + 6 + 3) lent[-1] = sum;
    lent[0] = get(lent, 3 + FAULTY);
}
