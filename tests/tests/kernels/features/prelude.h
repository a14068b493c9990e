// Each file here defines a kernel, `run`, and says without the feature, in `expected`, what a work-item must store.
#define OUT out[get_global_linear_id()]
#define LOCAL_ID ((int)get_local_linear_id())
#define SIZE ((int)(get_local_size(0) * get_local_size(1)))

// The default sub-group: its lanes, the local id of its first work-item, and how many it has.
#define LANES 16
#define LANE (LOCAL_ID % LANES)
#define FIRST (LOCAL_ID - LANE)
#define MEMBERS min(LANES, SIZE - FIRST)

// `three` is 3, which the compiler cannot know.
#define PARAMETERS global int *out, int three

// What the work-item of this local id brings along.
static int value(int id) { return (id * 37 + (int)get_group_id(0)) % 23 - 9; }

static int expected(void);

kernel void expect(PARAMETERS) {
    OUT = expected();
}
