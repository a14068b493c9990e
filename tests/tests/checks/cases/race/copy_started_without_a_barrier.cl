// host: buffer out 32; launch run 8 8 out
kernel void run(global int *out) {
    local int tile[8];
    tile[get_local_id(0)] = 1 + get_local_id(0); // other side
    if (!FAULTY) barrier(CLK_LOCAL_MEM_FENCE);
    event_t copied = async_work_group_copy(out, tile, 8, 0); // finds race: of `tile`
    wait_group_events(1, &copied);
}
