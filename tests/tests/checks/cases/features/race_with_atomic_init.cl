// options: -cl-std=CL3.0
// host: launch run 8 8
kernel void run() {
    local atomic_int count;
    if (get_local_id(0) == 0) atomic_init(&count, 0); // other side
    if (!FAULTY) barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add(&count, 1); // finds race: `count`
}
