// host: buffer out 64; launch run 16 8 out
kernel void run(global int *out) {
    if ((FAULTY ? get_local_id(0) : get_group_id(0)) < 1)
        barrier(CLK_LOCAL_MEM_FENCE); // finds barrier: reached by 1 of the group's 8 work-items
    out[get_global_id(0)] = 1;
}
