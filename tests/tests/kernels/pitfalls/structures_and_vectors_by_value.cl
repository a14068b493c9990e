typedef struct { char tag; float3 position; long counts[2]; } Body;

__attribute__((noinline)) Body advance(Body body, short16 steps) {
    body.position.z += steps.sf;
    body.counts[body.tag] += steps.s1;
    return body;
}

kernel void run(PARAMETERS) {
    Body before = {ID & 1, (float3)(0, 0, ID), {1000, 2000}};
    short16 steps = three;
    steps.sf = 7;
    Body after = advance(before, steps);
    WAIT();
    out[ID] = after.position.z + after.counts[ID & 1] - before.counts[ID & 1] + 1000 * before.position.z;
}

static int expected(void) { return 1001 * ID + 10; }
