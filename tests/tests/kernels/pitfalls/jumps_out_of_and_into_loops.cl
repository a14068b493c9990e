kernel void run(PARAMETERS) {
    int x = 0, i = 0;
    if (ID & 1) goto middle;
    for (; i < three; i++) {
        x += 1;
    middle:
        for (int j = 0; j < three; j++)
            if (ID & 2 && i == 1 && j == 1) goto done;
        x += 10;
    }
done:
    out[ID] = x;
}

static int expected(void) { return (ID & 2 ? 12 : 33) - (ID & 1); }
