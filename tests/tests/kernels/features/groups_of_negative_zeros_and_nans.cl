kernel void run(PARAMETERS) {
    float zero = as_float((three - 2) << 31), nan = as_float(-three);
    OUT = signbit(work_group_scan_inclusive_add(zero)) + 2 * isnan(work_group_reduce_min(nan))
        + 4 * signbit(sub_group_scan_inclusive_add(zero)) + 8 * isnan(sub_group_reduce_max(nan))
        + 16 * signbit(sub_group_scan_exclusive_add(zero)) + 32 * isinf(sub_group_scan_exclusive_min(nan));
}

static int expected(void) { return 15 + (LANE == 0 ? 32 : 16); }
