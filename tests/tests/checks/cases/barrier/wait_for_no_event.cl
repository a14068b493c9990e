// host: buffer out 32; buffer in 32; launch run 8 8 out in
kernel void run(global int *out, global const int *in) {
    local int tile[8];
    int i = get_local_id(0);
    event_t copied = 0;
    if (!FAULTY) copied = async_work_group_copy(tile, in, 8, 0);
    wait_group_events(1, &copied); // finds barrier: an event that no asynchronous copy has given
    out[i] = i;
}
