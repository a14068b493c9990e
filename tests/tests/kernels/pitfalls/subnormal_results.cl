kernel void run(PARAMETERS) {
    float product = (ID + 1) * 0x1p-100f * ldexp(1.0f, -46 - three);
    double quotient = 0x1p-1022 / (0x1p50 * (three + 1));
    out[ID] = as_int(product) + 1000 * as_long(quotient) + 10000 * (exp(-100.0f + ID % three) > 0);
}

static int expected(void) { return ID + 11001; }
