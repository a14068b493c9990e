kernel void run(PARAMETERS) {
    int mine = value(LOCAL_ID);
    int down = intel_sub_group_shuffle_down((float2)(0, mine), (float2)(0, mine + 1), three).y;
    int up = intel_sub_group_shuffle_up((char)(mine + 2), (char)mine, LANE % 2 + three);
    int swapped = intel_sub_group_shuffle_xor((long)mine, 5), last = intel_sub_group_shuffle(mine, MEMBERS - 1);
    short before = intel_sub_group_scan_exclusive_add((short)mine) + intel_sub_group_broadcast((char)mine, 0);
    OUT = before + 400 * last + (MEMBERS == LANES ? 16000 * down + 640000 * up + 25600000 * swapped : 0);
}

static int expected(void) {
    int below = LANE + 3, above = LANE - LANE % 2 - 3, before = value(FIRST);
    int down = below < LANES ? value(FIRST + below) : value(FIRST + below - LANES) + 1;
    int up = above >= 0 ? value(FIRST + above) : value(FIRST + above + LANES) + 2;
    for (int id = FIRST; id < LOCAL_ID; id++) before += value(id);
    int whole = 16000 * down + 640000 * up + 25600000 * value(LOCAL_ID ^ 5);
    return before + 400 * value(FIRST + MEMBERS - 1) + (MEMBERS == LANES ? whole : 0);
}
