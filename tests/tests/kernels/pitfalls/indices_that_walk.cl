kernel void run(PARAMETERS) {
    local int table[256];
    for (int i = LOCAL_ID; i < 256; i += SIZE) table[i] = i;
    WAIT();
    int sum = 0;
    for (int k = 0; k < three * 5; k++) sum += table[k * three + LOCAL_ID] + table[200 - 2 * k] + table[k + k * three];
    // This index is far outside the table until it has wrapped.
    uint far = 0x7ffffff0 + three;
    for (int k = 0; k < three; k++, far += 0x40000000 + three * 4)
        if (k == 2) sum += table[far] << 16;
    out[ID] = sum;
}

static int expected(void) { return 105 * 3 + 15 * LOCAL_ID + 3000 - 210 + 105 * 4 + (11 << 16); }
