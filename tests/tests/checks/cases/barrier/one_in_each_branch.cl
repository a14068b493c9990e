// host: buffer out 32; launch run 8 8 out
kernel void run(global int *out) {
    int i = get_local_id(0);
    if (!FAULTY || i % 2 == 0) {
        barrier(CLK_GLOBAL_MEM_FENCE); // finds barrier: others wait at another
        out[i] = 1;
    } else {
        out[i] = 2;
        barrier(CLK_GLOBAL_MEM_FENCE); // other side
    }
}
