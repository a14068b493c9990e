// host: buffer out 4; buffer in 16; launch run 1 1 out in
kernel void run(global int *out, global const int *in) {
    int found;
    for (int i = 0; i < 4; i++)
        if (in[i] == (FAULTY ? 9 : 2)) found = i;
    *out = in[found & 3]; // finds uninit: decides an address
}
