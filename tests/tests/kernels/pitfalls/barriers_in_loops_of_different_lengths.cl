// A work-item that has returned counts as having reached every later barrier.
kernel void run(PARAMETERS) {
    int sum = 0;
    for (int i = 0; i <= LOCAL_ID % 4; i++) {
        shared[LOCAL_ID] = i + 1;
        WAIT();
        sum += shared[0] + 100 * shared[3];
        WAIT();
    }
    out[ID] = sum;
}

static int expected(void) {
    int trips = LOCAL_ID % 4 + 1;
    return trips + 100 * trips * (trips + 1) / 2;
}
