kernel void run(PARAMETERS) {
    local atomic_int count;
    if (LOCAL_ID == 0) atomic_init(&count, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add_explicit(&count, 1, memory_order_relaxed, memory_scope_work_group);
    barrier(CLK_LOCAL_MEM_FENCE);
    OUT = atomic_load(&count) * 10000 + get_local_size(0) * 100 + get_local_size(1);
}

static int size(int axis) {
    size_t enqueued = get_enqueued_local_size(axis);
    return min(enqueued, get_global_size(axis) - get_global_id(axis) / enqueued * enqueued);
}

static int expected(void) { return size(0) * size(1) * 10000 + size(0) * 100 + size(1); }
