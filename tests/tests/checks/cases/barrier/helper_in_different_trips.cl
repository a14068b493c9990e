// host: buffer out 32; launch run 8 8 out 0
void settle(void) {
    barrier(CLK_GLOBAL_MEM_FENCE); // finds barrier: others reach it in another trip
}

kernel void run(global int *out, int never) {
    int i = get_local_id(0);
    for (int round = 0; round < 3; round++) {
        // Trips that reach no barrier may differ.
        for (int own = 0; own < i; own++)
            if (never) settle();
        if (round == (FAULTY && i > 2)) settle();
    }
    out[i] = 1;
}
