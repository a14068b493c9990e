constant char odd_constant[3] = {1, 2, 3};
constant long16 wide_constant = 5;

kernel void run(PARAMETERS) {
    local char odd_local[3];
    local double16 wide_local;
    volatile char odd[3] = {0};
    struct { char odd; long16 wide; } record = {1, (long16)ID};
    if (LOCAL_ID == 0) odd_local[three - 1] = odd_constant[three - 1], wide_local = 1;
    WAIT();
    volatile size_t addresses = (size_t)&wide_constant | (size_t)&wide_local | (size_t)&record.wide | (size_t)out;
    out[ID] = addresses % 128 * 1000 + odd[ID % 3] + odd_local[2] + wide_local.s9 + record.wide.sf;
}

static int expected(void) { return ID + 4; }
