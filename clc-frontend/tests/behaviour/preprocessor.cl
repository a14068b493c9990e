// What real programs ask of the preprocessor.
#include "expect.h"

#define QUOTE(x) #x
#define EXPAND_AND_QUOTE(x) QUOTE(x)
#define FOLDER ../include
#include EXPAND_AND_QUOTE(FOLDER/once.h)
#include "once.h"

#pragma vendor_only(1, "two") @
#pragma unrol 4
#pragma OPENCL EXTENSON cl_khr_fp64 : enable
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#pragma OPENCL EXTENSION all : disable

#if 0
template <typename T> __device__ auto f(T &&x) -> decltype(x) { asm("it's", `@`); }
#import <nothing>
#endif

#define M_PI 3
#define half float
#define abs(x) 42
#define SUM(first, rest...) sum3(first, rest)
#define FIRST(x, ...) x
#define CONTINUED(a, b) \
    ((a) * \
     (b))

int sum3(int a, int b, int c) { return a + b + c; }

kernel void test(global int *zeros)
{
    expect(defined_once == 1);
    expect(M_PI == 3 && sizeof(half) == 4 && abs(-1) == 42 && (abs)(-1) == 1);
    expect(SUM(1, 2, 3) == 6 && FIRST(4) == 4 && CONTINUED(2, 3) == 6);
    int chosen = SUM(1,
#ifdef SUM
                     10,
#else
                     20,
#endif
                     100);
    expect(chosen == 111);
    int total = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) total += i;
#pragma unroll 2
    while (total < 8) total++;
    _Pragma("unroll 1") do total++; while (total < 10);
    expect(total == 10);
#if __has_builtin(__builtin_expect) && !defined __clang__ && !defined __llvm__ && !defined __GNUC__
    expect(__ENDIAN_LITTLE__ == 1 && __OPENCL_VERSION__ == 310);
#endif
    expect(sizeof __func__ == 5 && __func__[0] == 't');
#line 500 "generated.cl"
    int line = __LINE__, letter = __FILE__[0];
#line 59
    expect(line == 500 && letter == 'g');
}
