kernel void run(PARAMETERS) {
    int mine = value(LOCAL_ID), result = 0;
    for (int trip = 0; trip < three - 1; trip++) result += work_group_reduce_add((float)mine);
    result = result * 500 + work_group_scan_exclusive_add((long)mine);
    result = result * 30 + work_group_scan_inclusive_min(mine);
    result = result * 30 + work_group_broadcast(mine, get_local_size(0) - 1, get_local_size(1) / 2);
    OUT = result * 4 + work_group_all(mine + 9) * 2 + work_group_any(mine == 13);
}

static int expected(void) {
    int total = 0, before = 0, least = 100, all = 1, any = 0;
    for (int id = 0; id < SIZE; id++) {
        total += value(id), all &= value(id) != -9, any |= value(id) == 13;
        if (id < LOCAL_ID) before += value(id);
        if (id <= LOCAL_ID) least = min(least, value(id));
    }
    int source = value(get_local_size(0) * (get_local_size(1) / 2 + 1) - 1);
    return (((2 * total * 500 + before) * 30 + least) * 30 + source) * 4 + all * 2 + any;
}
