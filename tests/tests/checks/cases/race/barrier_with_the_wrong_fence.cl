// host: buffer out 32; buffer scratch 32; launch run 8 8 out scratch
kernel void run(global int *out, global int *scratch) {
    int i = get_local_id(0);
    scratch[i] = -i; // other side
    barrier(FAULTY ? CLK_LOCAL_MEM_FENCE : CLK_GLOBAL_MEM_FENCE);
    out[i] = scratch[7 - i]; // finds race: no barrier(CLK_GLOBAL_MEM_FENCE)
}
