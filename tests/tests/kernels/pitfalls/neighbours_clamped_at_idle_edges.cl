kernel void run(PARAMETERS) {
    int own = LOCAL_ID, last = SIZE - 1, sum = -1;
    shared[own] = own * own;
    WAIT();
    if (own > 0 && own < last) sum = shared[max(own - 1, 0)] + shared[min(own + 1, last)];
    // Here the lanes in the middle are the idle ones, and have other indices.
    int is_edge = own % 8 < 2;
    if (is_edge) sum += shared[is_edge ? own : three];
    out[ID] = sum;
}

static int expected(void) {
    int own = LOCAL_ID, is_inside = own > 0 && own < SIZE - 1;
    return (is_inside ? 2 * own * own + 2 : -1) + (own % 8 < 2 ? own * own : 0);
}
