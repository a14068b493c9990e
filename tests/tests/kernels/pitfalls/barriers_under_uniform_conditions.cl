kernel void run(PARAMETERS) {
    int x = LOCAL_ID;
    if (LOCAL_ID == 0) shared[0] = GROUP;
    WAIT();
    int group = shared[0];
    WAIT();
    if (group == 1) x = from_next(shared, x) + 100;
    else if (three == 4) x = from_next(shared, -1);
    // The same for all, though it is made of ids.
    if (ID - LOCAL_ID == 0) x = from_next(shared, from_next(shared, x));
    out[ID] = x;
}

static int expected(void) { return GROUP == 1 ? (LOCAL_ID + 1) % SIZE + 100 : (LOCAL_ID + 2) % SIZE; }
