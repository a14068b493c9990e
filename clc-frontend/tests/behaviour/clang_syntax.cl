#include "expect.h"

#define SQUARE(x) ({ __auto_type once = (x); once * once; })
#define FIRST_ABOVE(limit) ({ __label__ found; int n = 0; for (;; n++) if (n * n > limit) goto found; found:; n; })

enum Small : uchar { LAST = 255 };
typedef enum __attribute__((unused)) : unsigned long long { HUGE = 1ULL << 63, NEXT } Wide;
enum Plain { PLAIN };

struct [[gnu::packed]] Packed { char first; int second; };
struct Spaced { char first; [[deprecated("old"), gnu::aligned(16)]] int second; int third [[vendor::aligned(64)]]; };
[[clang::overloadable]] int kind(int x) { return 1; }
[[nodiscard]] [[_Clang::__overloadable__, gnu::const]] int kind([[maybe_unused]] float x) { return 2; }

typedef __attribute__((address_space(1))) int Global;
__attribute__((opencl_constant)) int TABLE[] = { 4, 5 };

kernel void test(Global *zeros)
{
    int n = 3;
    expect(SQUARE(n++) == 9 && n == 4 && SQUARE(SQUARE(1.5f)) == 5.0625f);
    const __auto_type pointer = zeros, vector = (float2)1;
    expect(has_type(pointer, global int *) && has_type(vector, float2) && has_type(&TABLE[0], constant int *));
    expect(FIRST_ABOVE(10) == 4 && FIRST_ABOVE(30) == 6);
    expect(sizeof(enum Small) == 1 && has_type(LAST, uchar) && sizeof(Wide) == 8 && NEXT == (1UL << 63) + 1);
    expect(_Generic(0u, enum Plain: 1, default: 2) == 1 && (n ? (enum Plain)1 : (int)2) == 1);
    expect(sizeof(struct Packed) == 5 && sizeof(struct Spaced) == 32 && kind(1) == 1 && kind(1.0f) == 2);
    switch (n) { case 4: [[likely]] n++; [[fallthrough]]; default: n++; [[clang::fallthrough]]; case 0: [[any(1 % % {})]] n++; }
    expect(n == 7);

    int shared __attribute__((opencl_local));
    _Float16 small = 1.5f16;
    expect(has_type(&shared, local int *) && has_type(small, half) && has_type(0x1p-1F16, __fp16) && small == 1.5f);

    int copy = 0;
    asm("");
    __asm__ volatile("" ::: "memory");
    __asm__ __volatile__(" " "\n" : "+r"(n), [name] "=r"(copy) : "1"(n * 2), "r"(zeros[0]++) : "cc");
    expect(n == 7 && copy == 14 && zeros[0] == 1);
}
