// host: buffer out 32; buffer in 32; launch run 8 8 out in
kernel void run(global int *out, global const int *in) {
    local int tile[8];
    int i = get_local_id(0);
    tile[i] = in[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    event_t copied = async_work_group_copy(out, tile, 8, 0); // finds barrier: nothing waits for
    if (!FAULTY) wait_group_events(1, &copied);
}
