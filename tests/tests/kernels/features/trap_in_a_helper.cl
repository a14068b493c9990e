__attribute__((noinline)) static int checked(int number, int forbidden) {
    if (number == forbidden) __builtin_trap();
    return number;
}

static int doubled(int number, int forbidden) { return 2 * checked(number, forbidden); }

kernel void run(PARAMETERS) {
    OUT = -1;
    int result = doubled(get_global_linear_id(), three);
    OUT = result;
}

static int expected(void) { return get_global_linear_id() == 3 ? -1 : 2 * get_global_linear_id(); }
