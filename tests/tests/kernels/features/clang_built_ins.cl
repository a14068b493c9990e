static int divisor(int a, int b) { return b ? divisor(b, a % b) : a; }

static int triangle(int n) { return n ? n + triangle(n - 1) : 0; }

kernel void run(PARAMETERS) {
    local int mask;
    if (LOCAL_ID == 0) mask = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    __sync_fetch_and_nand(&mask, -1);
    barrier(CLK_LOCAL_MEM_FENCE);

    int id = LOCAL_ID, count = id % 19, sum = 0;
    uchar from[20], to[20];
    __builtin_memset(from, id, count + 1);
    __builtin_memset(to, 0, sizeof to);
    __builtin_memcpy(to, from, count);
    __builtin_memmove(to + 1, to, three);
    for (int i = 0; i < 20; i++) sum += to[i];

    char narrow;
    bool overflows = __builtin_mul_overflow(value(id), 15, &narrow);
    int4 turned = __builtin_shufflevector((int2)(id, 1), (int2)(2, three), 3, 0, 1, 2);
    __asm__ volatile("" : "+r"(sum) : : "memory");
    OUT = sum + 1000 * overflows + narrow + __builtin_reduce_add(turned * (int4)(1, 2, 3, 4)) + mask
        + divisor(id, 12) + triangle(count) + __builtin_lroundf(__builtin_powif(id, 2)) + __builtin_ffs(id);
}

static int expected(void) {
    int id = LOCAL_ID, count = id % 19, product = value(id) * 15, greatest = 12;
    while (id % greatest || 12 % greatest) greatest--;
    int filled = count + (count >= 1 && count <= 3);
    return filled * id + 1000 * (product != (char)product) + (char)product + 14 + 2 * id - SIZE % 2
        + greatest + count * (count + 1) / 2 + id * id + (id ? ctz(id) + 1 : 0);
}
