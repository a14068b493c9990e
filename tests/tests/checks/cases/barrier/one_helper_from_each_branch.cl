// host: buffer out 32; launch run 8 8 out
void settle(void) {
    barrier(CLK_GLOBAL_MEM_FENCE); // finds barrier: by 4 of the group's 8
}

kernel void run(global int *out) {
    int i = get_local_id(0);
    if (!FAULTY || i < 4) {
        settle();
        out[i] = 1;
    } else {
        out[i] = 2;
        settle();
    }
}
