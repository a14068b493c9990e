// host: buffer out 32; buffer in 32; launch run 8 8 out in
kernel void run(global int *out, global const int *in) {
    local int tile[8];
    event_t copied = async_work_group_copy(tile, in, 8, 0); // other side
    if (!FAULTY) wait_group_events(1, &copied);
    out[get_global_id(0)] = tile[0]; // finds race: of `tile`
    if (FAULTY) wait_group_events(1, &copied);
}
