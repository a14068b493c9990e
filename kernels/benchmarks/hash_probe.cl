// kind: irregular
// launch: (1 << 19,), None
// args: out(i32, 1 << 19), integers(u32, 1 << 16, 64), integers(u32, 1 << 19, 1 << 32), u32((1 << 16) - 1)
kernel void run(global int *found, global const uint *table, global const uint *keys, uint mask) {
    uint key = keys[get_global_id(0)], slot = key * 2654435761u >> 12;
    int where = -1;
    for (int probe = 0; probe < 32; probe++, slot++) {
        uint tag = table[slot & mask];
        if (tag < 16) break;
        if (tag == (key & 63)) {
            where = slot & mask;
            break;
        }
    }
    found[get_global_id(0)] = where;
}
