#if !defined cl_ext_float_atomics || !__opencl_c_ext_fp64_local_atomic_min_max
#error the extension is missing
#endif

// Whole numbers make the sums exact, whatever their order.
kernel void run(PARAMETERS) {
    local atomic_float sum, least;
    local atomic_double debt, greatest;
    if (LOCAL_ID == 0) atomic_init(&sum, 0), atomic_init(&least, NAN), atomic_init(&debt, 0), atomic_init(&greatest, -99);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add(&sum, value(LOCAL_ID));
    atomic_fetch_min_explicit(&least, value(LOCAL_ID), memory_order_relaxed);
    if (LOCAL_ID % three == 0) atomic_fetch_sub_explicit(&debt, 2, memory_order_relaxed, memory_scope_work_group);
    atomic_fetch_max(&greatest, LOCAL_ID % 2 ? NAN : value(LOCAL_ID));
    barrier(CLK_LOCAL_MEM_FENCE);

    global atomic_float *own = (global atomic_float *)&OUT;
    atomic_init(own, 1.5f);
    float old = atomic_fetch_add(own, three), new = atomic_load(own);
    OUT = atomic_load(&sum) + 100 * atomic_load(&least) + 1000 * atomic_load(&debt) + 7 * atomic_load(&greatest) + old + new;
}

static int expected(void) {
    int sum = 0, least = 99, greatest = -99;
    for (int id = 0; id < SIZE; id++) {
        sum += value(id), least = min(least, value(id));
        if (id % 2 == 0) greatest = max(greatest, value(id));
    }
    return sum + 100 * least - 2000 * ((SIZE + 2) / 3) + 7 * greatest + 6;
}
