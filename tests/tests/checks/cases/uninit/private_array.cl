// host: buffer out 16; launch run 4 4 out
kernel void run(global int *out) {
    int table[4];
    for (int i = FAULTY; i < 4; i++) table[i] = i;
    out[get_global_id(0)] = table[3 - get_global_id(0)]; // finds uninit: offset 0 of `table`
}
