// host: buffer out 4; buffer in 32; launch run 8 8 out in
kernel void run(global int *out, global const int *in) {
    local int tile[8];
    event_t copied = async_work_group_copy(tile, in, 8, 0);
    if (!FAULTY || get_local_id(0) == 0) wait_group_events(1, &copied); // finds barrier: by 1 of
    if (get_local_id(0) == 0) *out = tile[7];
}
