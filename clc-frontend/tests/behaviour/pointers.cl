#include "expect.h"

typedef struct { char tag; int values[3]; } Item;

constant int primes[] = { 2, 3, 5, 7 };
constant int *constant third = &primes[2];
constant char *constant names[] = { "zero", "one" };

int sum(const int values[], int count) { return count ? values[0] + values[count - 1] : 0; }
int corner(int grid[][3]) { return grid[1][2]; }
void point_at(global int **pointer, global int *__restrict__ target) { *pointer = target; }

kernel void test(global int *zeros)
{
    int grid[2][3] = { { 1, 2, 3 }, { 4, 5, 6 } }, (*row)[3] = grid + 1, *cell = &grid[0][1];
    expect(**row == 4 && corner(grid) == 6 && sum(*row, 3) == 10 && sizeof *row == 12);
    expect(*row - cell == 2 && cell - *row == -2 && cell < *row && *++cell == 3 && cell[-2] == 1);
    expect(cell[(char)-1] == 2 && *(cell - 1u) == 2 && cell[true] == 4 && cell - -2L == &grid[1][1]);
    Item items[3];
    expect(&items[2] - items == 2 && (char *)&items[1].values[1] - (char *)items == 24);
    expect(*third == 5 && third[-1] == 3 && names[1][2] == 'e');

    global int *pointer = 0;
    expect(!pointer && pointer == NULL && (pointer ? *pointer : 3) == 3);
    point_at(&pointer, zeros + 2);
    *pointer = 8;
    expect(zeros[2] == 8 && (global int *)((uintptr_t)zeros + 8) == pointer && (global void *)zeros + 8 == pointer);

    // There is no type-based aliasing, and no reliance on alignment.
    float number = 1;
    *(uint *)&number += 1 << 23;
    expect(number == 2);
    *(global ulong *)((global char *)zeros + 17) = 0x1122334455667788;
    expect(zeros[4] == 0x66778800 && ((global uchar *)zeros)[24] == 0x11);

    local int shared[2];
    local int *into_shared = shared;
    into_shared[1] = 4;
    expect(shared[1] == 4);
    expect((size_t)&((Item *)0)->values[1] == 8 && __builtin_offsetof(Item, values[2]) == 12);
}
