// host: buffer out 32; buffer in 32; launch run 8 8 out in
kernel void run(global int *out, global const int *in) {
    local int tile[8];
    int i = get_local_id(0);
    event_t copied = async_work_group_copy(tile, in, 4 + (FAULTY && i == 7), 0); // finds barrier: arguments of this asynchronous copy differ
    wait_group_events(1, &copied);
    out[i] = tile[i % 4];
}
