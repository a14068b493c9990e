__attribute__((noinline)) static int company(void) { return sub_group_ballot_bit_count(sub_group_ballot(1)); }

kernel void run(PARAMETERS) {
    if (LANE == 2) return;
    int seen = 0;
    for (int trip = 0; trip < LANE % 5; trip++) {
        if ((LANE + trip) % three == 0) continue;
        seen = seen * 17 + company();
    }
    int side = LANE % 2 ? sub_group_elect() : 2 * sub_group_elect();
    OUT = seen * 100 + company() * 4 + side;
}

static int expected(void) {
    int seen = 0;
    for (int trip = 0; trip < LANE % 5; trip++) {
        int count = 0;
        for (int lane = 0; lane < MEMBERS; lane++) count += lane != 2 && trip < lane % 5 && (lane + trip) % 3 != 0;
        if ((LANE + trip) % 3 != 0) seen = seen * 17 + count;
    }
    return LANE == 2 ? 0 : seen * 100 + (MEMBERS - (MEMBERS > 2)) * 4 + (LANE == 1) + 2 * (LANE == 0);
}
