kernel void run(PARAMETERS) {
    int sum = 0;
    for (int i = ID - 1; i <= ID + 1; i++)
        for (int j = i - three; j < i + three; j++) sum += j;
    // These are empty where their start wraps, or their bound.
    for (uint i = ID - 2u; i < ID + 2u; i++) sum += 1 << 16;
    int far = ID + (INT_MAX - 4);
    for (int i = far; i < far + three; i++) sum += 1 << 20;
    for (int i = ID + three; i <= ID - three; i++) sum = 0;
    out[ID] = sum;
}

static int expected(void) { return 18 * ID - 9 + (ID >= 2 ? 4 << 16 : 0) + (ID < 2 || ID > 4 ? 3 << 20 : 0); }
