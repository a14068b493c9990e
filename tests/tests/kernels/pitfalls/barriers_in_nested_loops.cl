kernel void run(PARAMETERS) {
    int x = LOCAL_ID;
    for (int i = 0; i < three; i++) {
        for (int j = 0; j <= i; j++) {
            shared[LOCAL_ID] = x;
            WAIT();
            x = shared[(LOCAL_ID + 1) % SIZE];
            WAIT();
        }
        x += 100;
    }
    out[ID] = x;
}

static int expected(void) { return (LOCAL_ID + 6) % SIZE + 300; }
