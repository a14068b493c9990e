#define EIGHT(x) x, x + 1, x + 2, x + 3, x + 4, x + 5, x + 6, x + 7
#define FORTY(x) EIGHT(x), EIGHT(x + 8), EIGHT(x + 16), EIGHT(x + 24), EIGHT(x + 32)
constant float floats[] __attribute__((aligned(64))) = {FORTY(0), FORTY(40), FORTY(80), FORTY(120)};
constant double doubles[] __attribute__((aligned(64))) = {FORTY(0), FORTY(40), FORTY(80), FORTY(120)};

kernel void run(PARAMETERS) {
    out[ID] = (floats[ID + three] > 20.0f) + 2 * (doubles[ID + three] >= 30.0);
}

static int expected(void) { return (ID > 17) + 2 * (ID >= 27); }
