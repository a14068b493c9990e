// host: buffer out 4; buffer in 16; launch run 1 1 out in
kernel void run(global int *out, global const int *in) {
    int total;
    if (!FAULTY) total = 0;
    for (int i = 0; i < 4; i++) total += in[i];
    *out = total; // finds uninit: is stored in global memory; it may come from `total`
}
