// kind: divergent
// launch: (1 << 17,), None
// args: out(u16, 1 << 17), u64(1000003)
kernel void run(global ushort *lengths, ulong first) {
    ushort steps = 0;
    for (ulong n = first + get_global_id(0); n != 1; steps++) {
        if (n & 1) n = 3 * n + 1;
        else n /= 2;
    }
    lengths[get_global_id(0)] = steps;
}
