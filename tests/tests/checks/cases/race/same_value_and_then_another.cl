// host: buffer flag 4; launch run 8 8 flag
kernel void run(global int *flag) {
    *flag = 0; // other side
    if (!FAULTY) barrier(CLK_GLOBAL_MEM_FENCE);
    if (get_global_id(0) == 7) *flag = 1; // finds race: of `flag`
}
