kernel void run(PARAMETERS) {
    OUT = get_sub_group_local_id() | get_sub_group_id() << 5 | get_sub_group_size() << 10 | get_num_sub_groups() << 15
        | get_enqueued_num_sub_groups() << 20 | get_sub_group_gt_mask().x % 61 << 25;
}

static int expected(void) {
    int enqueued = get_enqueued_local_size(0) * get_enqueued_local_size(1);
    return LANE | LOCAL_ID / LANES << 5 | MEMBERS << 10 | (SIZE + LANES - 1) / LANES << 15
        | (enqueued + LANES - 1) / LANES << 20 | ((1 << LANES) - (2 << LANE)) % 61 << 25;
}
