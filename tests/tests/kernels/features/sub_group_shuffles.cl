kernel void run(PARAMETERS) {
    int mine = value(LOCAL_ID);
    int rotated = sub_group_clustered_rotate(mine, three, 8), swapped = sub_group_shuffle_xor((short)mine, 1);
    int above = sub_group_shuffle_down((long)mine, 2), any = sub_group_shuffle((float)mine, LANE * three % MEMBERS);
    int first = sub_group_broadcast((int2)(0, mine), three - 3).y;
    OUT = first + 30 * any + (MEMBERS == LANES ? 900 * rotated + 27000 * swapped : 0) + (LANE + 2 < MEMBERS ? 810000 * above : 0);
}

static int expected(void) {
    int whole = 900 * value(FIRST + LANE / 8 * 8 + (LANE + 3) % 8) + 27000 * value(LOCAL_ID ^ 1);
    return value(FIRST) + 30 * value(FIRST + LANE * 3 % MEMBERS) + (MEMBERS == LANES ? whole : 0)
        + (LANE + 2 < MEMBERS ? 810000 * value(LOCAL_ID + 2) : 0);
}
