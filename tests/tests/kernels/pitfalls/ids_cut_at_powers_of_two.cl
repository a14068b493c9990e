// Some of these cuts fall where bundles start, and some within them.
static int parts(int id) {
    return (id >> 3) + 3 * (id & 7) + 5 * (id & 24) + 7 * (2 * id & 30) + 11 * (id + 4 >> 3) + 13 * (id + 32 & 15) + 17 * (id & 5);
}

kernel void run(PARAMETERS) {
    shared[LOCAL_ID] = parts(LOCAL_ID);
    WAIT();
    out[ID] = shared[LOCAL_ID / 16 * 16 + LOCAL_ID % 16] + (parts(ID) << 12);
}

static int expected(void) {
    volatile int id = ID, local_id = LOCAL_ID;
    return parts(local_id) + (parts(id) << 12);
}
