kernel void run(PARAMETERS) {
    int x = 5, list[2] = {1, 2};
    for (int i = 0; i < three; i++) {
        WAIT();
        if (LOCAL_ID == 2) x++, list[i & 1] *= 10;
    }
    WAIT();
    out[ID] = x + list[0] + list[1];
}

static int expected(void) { return LOCAL_ID == 2 ? 128 : 8; }
