// A program may define for itself what only some compilers have.
#include "expect.h"

#define __has_feature(name) 7
typedef ushort _Float16;
typedef int __auto_type;

static int asm(constant char *text) { return *text; }
static int __builtin_memcpy(int x) { return 1; }
static int __builtin_trap(void) { return 2; }
static int __builtin_sqrtf(float4 x) { return 3; }
__attribute__((overloadable)) int __sync_fetch_and_add(volatile global int *object, long amount) { return 4; }

kernel void test(global int *zeros)
{
    __auto_type __label__ = 1.5f, __fp16 = 5;
    asm("x");
    expect(__has_feature(any) == 7 && has_type((_Float16)0, ushort) && __label__ == 1 && __fp16 == 5 && asm("a") == 'a');
    expect(__builtin_memcpy(0) == 1 && __builtin_trap() == 2 && __builtin_sqrtf(1.0f) == 3);
    expect(__sync_fetch_and_add(zeros, 1) == 4);
}
