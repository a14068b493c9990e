kernel void run(PARAMETERS) {
    if (ID < three - 3) for (;;) {}
    if (three == 4) while (1) WAIT();
    int x = from_next(shared, LOCAL_ID);
    if (x >= SIZE) {
    spin:
        out[ID]++;
        goto spin;
    }
    out[ID] = x;
}

static int expected(void) { return (LOCAL_ID + 1) % SIZE; }
