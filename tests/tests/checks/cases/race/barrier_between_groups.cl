// host: buffer out 64; buffer scratch 64; launch run 16 8 out scratch
kernel void run(global int *out, global int *scratch) {
    int i = get_global_id(0);
    scratch[i] = -i; // finds race: by another work-group
    barrier(CLK_GLOBAL_MEM_FENCE);
    out[i] = scratch[i ^ (FAULTY ? 8 : 4)]; // other side
}
