// options: -cl-std=CL3.0
#include "expect.h"

int zeroed[3];
global int tentative;
global int tentative = 4;
extern int tentative;
const int count = 2;
static float3 sized[count + 1] = { [2] = (float3)(1, 2, 3) };
constant int fixed = 9;
struct { int *any; global int *named; constant int *other; } pointers = { &zeroed[1], zeroed + 2, &fixed };
int *literal = (int[]){ 5, 6 };
int *one = &(int){ 5 }, copied = (int){ 6 };
struct Late late, *boxed;
int later[], single[];
struct Late { long first, second; } *boxed = &(struct Late){ 7, 8 }, whole = (struct Late){ 9, 10 };
int later[4] = { [3] = 11 };
atomic_uint counter = ATOMIC_VAR_INIT(3);

static int next(void)
{
    static int calls = 10;
    return calls++;
}

kernel void test(global int *zeros)
{
    expect(zeroed[0] == 0 && tentative == 4 && sizeof sized == 48 && sized[2].z == 3);
    tentative++, *pointers.any = 7, *pointers.named = 8, literal[1]++;
    expect(tentative == 5 && zeroed[1] == 7 && zeroed[2] == 8 && *pointers.other == 9 && literal[1] == 7);
    ++*one, boxed->second++, late.second = 12, single[0] = 13;
    expect(*one == 6 && copied == 6 && boxed->second == 9 && whole.second == 10);
    expect(later[3] == 11 && late.first == 0 && late.second == 12 && single[0] == 13);
    expect(next() == 10 && next() == 11);
    expect(atomic_fetch_add(&counter, 1) == 3 && atomic_load(&counter) == 4);
    expect(to_global(pointers.any) == &zeroed[1]);
}
