#include "expect.h"

typedef struct { int x, y; } Point;
typedef union {
    struct { ushort low, high; };
    struct { uchar bytes[4]; };
    uint whole;
} Word;
struct Node { constant struct Node *next; int value; };
typedef struct { int count; float3 items[]; } Flexible;

struct __attribute__((packed)) Packed { char c; int i; Point p; };
struct PackedMember { char c; int i __attribute__((packed)); short s; };
struct Aligned { char c; } __attribute__((aligned(sizeof(long) * 4)));
typedef int AlignedInt __attribute__((aligned(16)));
typedef struct { char c; AlignedInt i; } HoldsAligned;
#pragma pack(push, 2)
struct Pragma { char c; long l; };
#pragma pack(pop)
struct Natural { char c; long l; float3 v; bool b; };

constant struct Node tail = { 0, 2 }, head = { &tail, 1 };

Point swapped(Point p)
{
    int x = p.x;
    p.x = p.y;
    p.y = x;
    return p;
}

kernel void test(global int *zeros)
{
    Point p = { 1, 2 }, q = swapped(p);
    expect(p.x == 1 && q.x == 2 && swapped(swapped(q)).y == 1);
    p = swapped(p);
    q = (Point){ q.y, q.x };
    expect(p.x == 2 && p.y == 1 && q.x == 1 && q.y == 2 && (zeros[0] ? p : q).x == 1);
    global Point *stored = (global Point *)zeros;
    stored[1] = stored[2] = q;
    expect(zeros[3] == 2 && zeros[4] == 1 && (zeros[0] ? p : stored[1]).y == 2);

    Word word = { .whole = 0x11223344 };
    expect(word.high == 0x1122 && word.bytes[0] == 0x44 && sizeof word == 4);
    expect(head.next->value == 2 && !head.next->next);

    expect(sizeof(struct Packed) == 13 && sizeof(struct PackedMember) == 8 && sizeof(struct Aligned) == 32);
    expect(sizeof(HoldsAligned) == 32 && sizeof(struct Pragma) == 10 && sizeof(struct Natural) == 48);
    expect(sizeof(Flexible) == 16 && __alignof__(AlignedInt) == 16);
    struct Packed packed = { 1, 0x01020304, { 5, 6 } };
    expect(((uchar *)&packed)[1] == 4 && packed.p.y == 6);
    char before = 0, aligned __attribute__((aligned(64))) = before;
    expect((size_t)&aligned % 64 == 0);
}
