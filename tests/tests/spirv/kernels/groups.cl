#define ORDERS(f, value) PUT(f##add(value)), PUT(f##min(value)), PUT(f##max(value))
#define TYPES(f) ORDERS(f, n), ORDERS(f, (uint)n), PUT_FLOAT(f##add(x)), PUT_FLOAT(f##min(x)), PUT_FLOAT(f##max(x))
#define MORE(f) PUT(f##mul(n | 1)), PUT(f##and(n)), PUT(f##or(n)), PUT(f##xor(n)), PUT(f##logical_xor(n & 2))

RUN {
    BEGIN;
    for (int axis = 0; axis < 3; axis++) {
        PUT(get_global_size(axis)), PUT(get_local_size(axis)), PUT(get_enqueued_local_size(axis));
        PUT(get_local_id(axis)), PUT(get_group_id(axis)), PUT(get_num_groups(axis)), PUT(get_global_offset(axis));
    }
    PUT(get_work_dim()), PUT(get_global_linear_id()), PUT(get_local_linear_id());
    PUT(work_group_all(n < 500)), PUT(work_group_any(n > 500)), PUT(work_group_broadcast(n, 3, 0));
    TYPES(work_group_reduce_), ORDERS(work_group_scan_inclusive_, n), ORDERS(work_group_scan_exclusive_, n);

    PUT(get_sub_group_size()), PUT(get_max_sub_group_size()), PUT(get_num_sub_groups());
    PUT(get_enqueued_num_sub_groups()), PUT(get_sub_group_id()), PUT(get_sub_group_local_id());
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    PUT(sub_group_all(n < 500)), PUT(sub_group_any(n > 500)), PUT(sub_group_broadcast(n, 3));
    TYPES(sub_group_reduce_), ORDERS(sub_group_scan_inclusive_, n), ORDERS(sub_group_scan_exclusive_, (char)n);
    PUT(sub_group_shuffle(n, ID % 3)), PUT(sub_group_shuffle_xor(n, 1)), PUT(sub_group_shuffle_up(n, 1));
    PUT(sub_group_shuffle_down(n, 2)), PUT(sub_group_rotate(n, 3)), PUT(sub_group_clustered_rotate(n, 1, 4));
    PUT(sub_group_clustered_reduce_add(n, 2)), PUT(sub_group_clustered_reduce_logical_or(n & 4, 2));
    PUT4(get_sub_group_eq_mask()), PUT4(get_sub_group_ge_mask()), PUT4(get_sub_group_gt_mask());
    PUT4(get_sub_group_le_mask()), PUT4(get_sub_group_lt_mask());

    if (ID % 4 == 0) return;
    PUT(sub_group_elect()), PUT(sub_group_non_uniform_all(n < 500)), PUT(sub_group_non_uniform_any(n > 500));
    PUT(sub_group_non_uniform_all_equal(n / 900)), PUT(sub_group_non_uniform_broadcast(n, 1));
    PUT(sub_group_broadcast_first(n));
    uint4 ballot = sub_group_ballot(n & 2);
    PUT4(ballot), PUT(sub_group_inverse_ballot(ballot)), PUT(sub_group_ballot_bit_extract(ballot, 2));
    PUT(sub_group_ballot_bit_count(ballot)), PUT(sub_group_ballot_inclusive_scan(ballot));
    PUT(sub_group_ballot_exclusive_scan(ballot)), PUT(sub_group_ballot_find_lsb(ballot));
    PUT(sub_group_ballot_find_msb(ballot));
    TYPES(sub_group_non_uniform_reduce_), MORE(sub_group_non_uniform_reduce_);
    MORE(sub_group_non_uniform_scan_inclusive_), MORE(sub_group_non_uniform_scan_exclusive_);
}
