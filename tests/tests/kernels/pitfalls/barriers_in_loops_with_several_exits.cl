kernel void run(PARAMETERS) {
    int x = LOCAL_ID;
    for (int i = 0; i < 10; i++) {
        x = from_next(shared, x);
        if (i == 0) continue;
        if (GROUP == 0 && i == three) break;
        WAIT();
        if (GROUP == 1 && i == three - 1) goto late;
        if (i > three) return;
    }
    x += 100;
late:
    out[ID] = from_next(shared, x);
}

static int expected(void) { return GROUP == 0 ? (LOCAL_ID + 5) % SIZE + 100 : (LOCAL_ID + 4) % SIZE; }
