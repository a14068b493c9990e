// The loop can be resumed in two places, and the lanes must still meet at its top.
kernel void run(PARAMETERS) {
    local int shared[64], totals[4];
    int sum = 0;
    for (int trip = 0; trip < three; trip++) {
        sum += sub_group_reduce_add(value(LOCAL_ID + trip));
        if (trip == three - 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            if (LANE % 2) continue;
        }
        sum++;
    }
    shared[LOCAL_ID] = sum;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    if (LANE == MEMBERS - 1) totals[get_sub_group_id()] = shared[FIRST];
    barrier(CLK_LOCAL_MEM_FENCE);
    OUT = sum * 1000 + totals[get_num_sub_groups() - 1];
}

static int sum_from(int first) {
    int sum = 3;
    for (int id = first; id < min(first + LANES, SIZE); id++) sum += value(id) + value(id + 1) + value(id + 2);
    return sum;
}

static int expected(void) { return (sum_from(FIRST) - LANE % 2) * 1000 + sum_from((SIZE - 1) / LANES * LANES); }
