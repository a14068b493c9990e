kernel void run(PARAMETERS) {
    float x = ID % 5 == three ? 0x1p100f : 0.5f;
    double y = ID % 5 == three ? 1e22 : 0.5;
    float2 pair = cos((float2)(0x1p100f, 0.5f) * (three - 2));
    out[ID] = (int)(100 * sin(x)) * 10000 + (int)(100 * sin(y)) * 100 + (int)(100 * pair.y);
}

static int expected(void) { return ID % 5 == 3 ? -87 * 10000 - 85 * 100 + 87 : 474787; }
