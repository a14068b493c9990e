#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#pragma OPENCL EXTENSION cl_khr_int64_extended_atomics : enable

RUN {
    local int total;
    local struct { char tag; union { int whole; short half_of; } number; } record;
    BEGIN;
    global int *own = (global int *)out;
    global long *wide = (global long *)(out + 2);
    out += 4;
    PUT(atomic_xchg(own, n)), PUT(atomic_add(own, 5)), PUT(atomic_sub(own, 2)), PUT(atomic_inc(own));
    PUT(atomic_dec(own)), PUT(atomic_min(own, 9)), PUT(atomic_max((global uint *)own, 20u)), PUT(atomic_max(own, -9));
    PUT(atomic_min((global uint *)own, 50u)), PUT(atomic_or(own, 64)), PUT(atomic_and(own, ~2)), PUT(atomic_xor(own, n));
    PUT(atomic_cmpxchg(own, *own + ID % 2, 77)), PUT(atom_add(wide, (long)n << 30)), PUT(atom_min(wide, 3L) >> 20);

    global atomic_int *object = (global atomic_int *)own + 1;
    atomic_store(object, n);
    int expected = n + ID % 2;
    PUT(atomic_compare_exchange_strong(object, &expected, 3)), PUT(expected);
    PUT(atomic_load_explicit(object, memory_order_relaxed, memory_scope_work_group));
    PUT(atomic_fetch_add_explicit(object, 1, ID % 2 ? memory_order_relaxed : memory_order_seq_cst));
    atomic_flag_clear((global atomic_flag *)object);
    PUT(atomic_flag_test_and_set((global atomic_flag *)object)), PUT(atomic_flag_test_and_set((global atomic_flag *)object));
    atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acq_rel, memory_scope_device);

    if (get_local_id(0) == 0) total = 0, record.tag = 3, record.number.whole = n;
    work_group_barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&total, n);
    work_group_barrier(CLK_LOCAL_MEM_FENCE, memory_scope_device);
    PUT(total), PUT(record.tag), PUT(record.number.half_of);
}
