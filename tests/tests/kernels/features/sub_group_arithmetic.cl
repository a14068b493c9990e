kernel void run(PARAMETERS) {
    int mine = value(LOCAL_ID);
    OUT = sub_group_reduce_add(mine) + 200 * (int)sub_group_scan_exclusive_add((float)mine)
        + 40000 * sub_group_scan_inclusive_max((char)mine) + 1000000 * sub_group_clustered_reduce_min((double)mine, 4);
}

static int expected(void) {
    int total = 0, before = 0, most = -100, least = 100;
    for (int lane = 0; lane < MEMBERS; lane++) {
        int theirs = value(FIRST + lane);
        total += theirs;
        if (lane < LANE) before += theirs;
        if (lane <= LANE) most = max(most, theirs);
        if (lane / 4 == LANE / 4) least = min(least, theirs);
    }
    return total + 200 * before + 40000 * most + 1000000 * least;
}
