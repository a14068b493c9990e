// host: buffer flags 16; launch run 16 8 flags
kernel void run(global uchar *flags) {
    int i = get_global_id(0);
    flags[FAULTY ? i / 8 : i] |= 1 << i % 8; // finds race: 1 byte at offset 0
}
