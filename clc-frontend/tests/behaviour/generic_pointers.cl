// options: -cl-std=CL3.0
#include "expect.h"

typedef struct { int first; float4 second; } Pair;

static int twice(const int *number) { return 2 * *number; }
static int last(int numbers[], int count) { return numbers[count - 1]; }
static Pair copy(Pair *pair) { return *pair; }
static int __attribute__((overloadable)) which(int *any) { return 0; }
static int __attribute__((overloadable)) which(local int *shared) { return 1; }
static int __attribute__((overloadable)) which(const int *fixed) { return 2; }
static int __attribute__((overloadable)) which(const void *untyped) { return 3; }

kernel void test(global int *zeros)
{
    local int shared[2];
    int own[2] = { 1, 2 };
    zeros[0] = 3, shared[0] = 4, shared[1] = 5;
    expect(twice(own) == 2 && twice(zeros) == 6 && twice(shared) == 8 && last(shared, 2) == 5);

    int *all[3] = { zeros, shared, own };
    generic int *none = NULL;
    expect(to_global(all[0]) == zeros && !to_global(all[1]) && !to_global(all[2]) && !to_global(none));
    expect(!to_local(all[0]) && to_local(all[1]) == shared && !to_local(all[2]));
    expect(!to_private(all[0]) && !to_private(all[1]) && to_private(all[2] + 1) == &own[1]);
    expect(get_fence(all[0]) == CLK_GLOBAL_MEM_FENCE && get_fence(all[1]) == CLK_LOCAL_MEM_FENCE);
    expect(all[1] == shared && all[1] + 1 - shared == 1 && *(local int *)all[1] == 4);
    expect(*(zeros[1] ? none : own) == 1 && (size_t)all[0] == (size_t)zeros);
    expect(which(shared) == 1 && which(zeros) == 0 && which(all[1]) == 0);
    expect(which((const global int *)zeros) == 2 && which((global char *)zeros) == 3);

    Pair pair = { 7, (float4)(1, 2, 3, 4) }, *pointer = &pair;
    pointer->second.yw = (float2)(8, 9);
    expect(copy(pointer).first == 7 && pair.second.y == 8 && pair.second.z == 3 && pair.second.w == 9);

    expect(vload2(0, all[1]).y == 5);
    expect(atomic_fetch_add((atomic_int *)all[0], 2) == 3 && zeros[0] == 5);
}
