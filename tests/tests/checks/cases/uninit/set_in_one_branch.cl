// host: buffer out 32; launch run 8 8 out
kernel void run(global int *out) {
    int i = get_global_id(0), is_odd;
    if (i % 2) is_odd = 1;
    else if (!FAULTY) is_odd = 0;
    if (is_odd) out[i] = 1; // finds uninit: decides a branch; it may come from `is_odd`
}
