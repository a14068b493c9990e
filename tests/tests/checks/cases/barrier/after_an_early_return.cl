// host: buffer out 52; launch run 16 8 out 13
kernel void run(global int *out, int n) {
    int i = get_global_id(0);
    if (FAULTY && i >= n) return;
    barrier(CLK_LOCAL_MEM_FENCE); // finds barrier: by 5 of the group's 8 work-items, and the others have returned
    if (i < n) out[i] = i;
}
