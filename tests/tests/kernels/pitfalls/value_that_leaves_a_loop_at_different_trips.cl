kernel void run(PARAMETERS) {
    int i = 0, power = 1;
    while (i < 4 * three) {
        power *= 2;
        if (i == ID % 5) break;
        i++;
    }
    out[ID] = 100 * power + i;
}

static int expected(void) { return (200 << ID % 5) + ID % 5; }
