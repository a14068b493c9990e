// The lanes that do not store lie in the neighbouring arrays, or before the first.
kernel void run(PARAMETERS) {
    local int first[3], second[3], third[3];
    int at = LOCAL_ID - 2;
    if (at >= 0 && at < three) {
        second[at] = 10;
        first[at] = 1;
        third[at] = 100;
        second[at] += first[at];
    }
    WAIT();
    out[ID] = first[ID % 3] + second[ID % 3] + third[ID % 3];
}

static int expected(void) { return 112; }
