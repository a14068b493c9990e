// host: buffer out 80; launch run 8 8 out 20
kernel void run(global int *out, int n) {
    int i = get_local_id(0);
    for (int start = 0; start + (FAULTY ? i : 0) < n; start += 8) {
        if (start + i < n) out[start + i] = i;
        barrier(CLK_GLOBAL_MEM_FENCE); // finds barrier: by 4 of
    }
}
