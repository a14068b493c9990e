// host: buffer out 64; launch run 4x4 4x2 out
void settle(void) {
    barrier(CLK_GLOBAL_MEM_FENCE); // finds barrier: by 4 of the group's 8
}

kernel void run(global int *out) {
    if (!FAULTY || get_local_id(1) == 1) settle();
    out[get_global_id(1) * 4 + get_global_id(0)] = 1;
}
