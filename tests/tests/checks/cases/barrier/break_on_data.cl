// host: buffer in 32; launch run 8 8 in
kernel void run(global const int *in) {
    for (int round = 0; round < 4; round++) {
        if (in[FAULTY ? get_local_id(0) : 2] == round) break;
        barrier(CLK_LOCAL_MEM_FENCE); // finds barrier: by 7 of
    }
}
