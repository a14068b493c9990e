// host: buffer out 32; buffer in 32; launch run 8 8 out in
kernel void run(global int *out, global const int *in) {
    local int tile[8];
    int i = get_local_id(0);
    event_t halves[] = { async_work_group_copy(tile, in, 4, 0), async_work_group_copy(tile + 4, in, 4, 0) };
    wait_group_events(FAULTY ? 1 : 2, halves + FAULTY * i / 4); // finds barrier: events of this wait differ
    out[i] = tile[i];
}
