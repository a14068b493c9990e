// Each file here defines a kernel, `run`, and says in a plainer way, in `expected`, what a work-item must store.
#define ID ((int)get_global_id(0))
#define LOCAL_ID ((int)get_local_id(0))
#define GROUP ((int)get_group_id(0))
#define SIZE ((int)get_local_size(0))
#define WAIT() barrier(CLK_LOCAL_MEM_FENCE)

// `three` is 3, which the compiler cannot know. `shared` has an element for each work-item of the group.
#define PARAMETERS global int *out, local int *shared, int three

// What the next work-item of the group gives.
static int from_next(local int *shared, int mine) {
    shared[LOCAL_ID] = mine;
    WAIT();
    int theirs = shared[(LOCAL_ID + 1) % SIZE];
    WAIT();
    return theirs;
}

static int expected(void);

kernel void expect(PARAMETERS) {
    out[ID] = expected();
}
