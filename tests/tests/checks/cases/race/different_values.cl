// host: buffer flag 4; launch run 16 8 flag
kernel void run(global int *flag) {
    *flag = FAULTY ? get_global_id(0) : 1; // finds race: write of 4 bytes at offset 0 of `flag` races with the write
}
