// host: buffer out 32; launch run 8 8 out
kernel void run(global int *out) {
    int i = get_local_id(0);
    for (int trip = 0; trip < 2; trip++)
        if (trip == (FAULTY ? i % 2 : 1))
            barrier(CLK_GLOBAL_MEM_FENCE); // finds barrier: others reach it in another trip
    out[i] = 1;
}
