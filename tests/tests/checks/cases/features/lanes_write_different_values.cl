// options: -cl-std=CL3.0
// host: buffer out 128; launch run 32 32 out
kernel void run(global int *out) {
    int i = get_local_id(0);
    out[1 + get_sub_group_id()] = sub_group_reduce_add(i);
    if (i % 3) out[31] = 1;
    if (i < 2) out[0] = FAULTY ? 1 - i : 1; // finds race: at offset 0 of `out`
}
