// options: -cl-std=CL3.0
// host: buffer out 64; launch run 16 16 out
kernel void run(global int *out) {
    int i = get_local_id(0), x;
    if (i < 8) x = i;
    out[i] = sub_group_shuffle(x, FAULTY ? 15 - i : i % 8); // finds uninit: is stored in global memory
}
