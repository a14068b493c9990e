kernel void run(PARAMETERS) {
    local short triples[3 * 67];
    int mirrored = SIZE - 1 - LOCAL_ID;
    vstore3((short3)0, LOCAL_ID, triples);
    WAIT();
    if (LOCAL_ID % 5) vstore3((short3)(LOCAL_ID, 100, -LOCAL_ID), mirrored, triples);
    WAIT();
    short3 own = vload3(mirrored, triples), opposite = vload3(LOCAL_ID, triples);
    out[ID] = own.x * 3 + own.y + own.z + 1000 * opposite.x;
}

static int expected(void) {
    int mirrored = SIZE - 1 - LOCAL_ID;
    return (LOCAL_ID % 5 ? 2 * LOCAL_ID + 100 : 0) + (mirrored % 5 ? 1000 * mirrored : 0);
}
