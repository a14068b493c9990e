static int cut(int id, int length) {
    int around_zero = id - 70;
    return around_zero / length + 3 * (around_zero % length) + 5 * ((uint)around_zero / length) + 7 * (id / -length);
}

kernel void run(PARAMETERS) {
    out[ID] = cut(ID, 11 * three) + get_global_id(0) % (long)(7 * three) + get_global_id(0) % ((ulong)three << 32);
}

static int expected(void) { return cut(ID, 33) + get_global_id(0) % 21 + get_global_id(0); }
