// A mask has a bit for each lane of a full sub-group, however few work-items this one has.
kernel void run(PARAMETERS) {
    uint4 all = (uint4)(2 - three), last = as_uint4((ulong2)(1UL << (get_max_sub_group_size() - 1), 0));
    OUT = sub_group_ballot_bit_count(all) * 10000 + sub_group_ballot_find_msb(all) * 100 + sub_group_ballot_find_lsb(last);
}

static int expected(void) { return LANES * 10000 + (LANES - 1) * 101; }
