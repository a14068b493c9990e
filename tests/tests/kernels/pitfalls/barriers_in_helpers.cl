__attribute__((noinline)) int from_later(local int *shared, int x, int steps) {
    if (steps == 0) return x + 100;
    while (steps--) x = from_next(shared, x);
    return x;
}

kernel void run(PARAMETERS) {
    int kept = ID * 1000;
    out[ID] = kept + from_later(shared, from_later(shared, LOCAL_ID, three), GROUP);
}

static int expected(void) { return ID * 1000 + (LOCAL_ID + 3 + GROUP) % SIZE + (GROUP == 0 ? 100 : 0); }
