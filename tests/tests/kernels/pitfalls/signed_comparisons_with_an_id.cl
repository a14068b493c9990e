kernel void run(PARAMETERS) {
    int x = 0;
    if (ID - 5 < 0) x |= 1;
    if (ID > -three) x |= 2;
    if (get_global_id(0) > -three) x |= 4;
    if ((char)(ID + 120) < 0) x |= 8;
    if ((uint)(ID - 2) < three) x |= 16;
    out[ID] = x;
}

static int expected(void) { return (ID <= 4) + 2 + 8 * (ID >= 8 && ID < 136) + 16 * (ID >= 2 && ID <= 4); }
