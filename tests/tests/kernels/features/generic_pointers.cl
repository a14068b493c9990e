__attribute__((noinline)) static void add(int *total, int amount) { *total += amount; }

__attribute__((noinline)) static int space(int *any) { return !!to_global(any) + 2 * !!to_local(any) + 4 * !!to_private(any); }

__attribute__((noinline)) static int space_of_a_variable(void) {
    int variable, *volatile hidden = &variable;
    return space(hidden);
}

kernel void run(PARAMETERS) {
    local int shared[64];
    int own[2] = { 0, 20 };
    OUT = 30, shared[LOCAL_ID] = 10;
    int *all[] = { &OUT, &shared[LOCAL_ID], &own[1] }, *chosen = all[LOCAL_ID % three];
    add(chosen, 1);
    OUT = OUT + 100 * shared[LOCAL_ID] + 10000 * own[1] + 1000000 * (space(chosen) + 10 * space_of_a_variable());
}

static int expected(void) {
    int which = LOCAL_ID % 3;
    return 201030 + (which == 0 ? 1 : which == 1 ? 100 : 10000) + 1000000 * ((1 << which) + 40);
}
