// options: -cl-std=CL3.0
// host: buffer out 64; launch run 12 8 out
kernel void run(global int *out) {
    int i = get_global_id(0);
    if (!FAULTY || i < 11) work_group_barrier(CLK_LOCAL_MEM_FENCE); // finds barrier: 3 of the group's 4 work-items
    if (!FAULTY) out[i] = work_group_reduce_add(i);
}
