// clang turns these to test at their ends. Some work-items make no trip, and some leave early.
RUN {
    BEGIN;
    int sum = 0, last = -1, limit = *out + 40;
    for (int i = ID; i < limit; i += 7) sum = sum * 3 + i, last = i;
    PUT(sum), PUT(last);
    for (long i = ID; i < 50 * limit; i += 10 * get_global_size(0)) x = x / 2 + i;
    PUT_FLOAT(x);
    uint i = ID;
    for (; i < limit; i += get_local_size(0) / 8) {
        if (i * i % 11 == 5) break;
        out[i] = n;
    }
    out[100] = i;
}
