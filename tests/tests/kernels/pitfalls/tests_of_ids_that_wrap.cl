// Each test changes its outcome within a bundle, where the id passes one end of its type.
kernel void run(PARAMETERS) {
    out[ID] = 0;
    if (ID + (INT_MAX - 2) > three) out[ID] += 1;
    WAIT();
    if (three - (uint)ID < 100) out[ID] += 2;
    WAIT();
    if ((uchar)(ID + 253) <= (uchar)three) out[ID] += 4;
    WAIT();
    if (ID - 5u == -three || 2 * LOCAL_ID >= 4 * three) out[ID] += 8;
    WAIT();
    if (INT_MIN + 1 - ID < three && ID != three - 3) out[ID] += 16;
}

static int expected(void) {
    return (ID <= 2) + 2 * (ID <= 3) + 4 * (ID >= 3 && ID <= 6) + 8 * (ID == 2 || LOCAL_ID >= 6) + 16 * (ID == 1);
}
