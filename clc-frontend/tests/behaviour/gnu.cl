#include "expect.h"

#define MAX(a, b) ({ typeof(a) first = (a); __typeof__(b) second = (b); first > second ? first : second; })
#define OVERLOAD __attribute__((overloadable))
#define KIND(x) _Generic((x), int: 1, float4: 2, global int *: 3, default: 4)

OVERLOAD int kind(int x) { return 1; }
int OVERLOAD kind(float x) { return 2; }
int kind(int4 x) OVERLOAD;
int kind(int4 x) OVERLOAD { return 3; }
OVERLOAD int kind(global int *x) { return 4; }
OVERLOAD int kind(__const int *x) { return 5; }
typedef struct { int value; } Boxed;
OVERLOAD int abs(Boxed x) { return 6; }

typedef float Four __attribute__((ext_vector_type(4)));
typedef int Two __attribute__((vector_size(8)));
_Static_assert(sizeof(Four) == 16, "four floats");

__attribute__((unknown(1, "x"), const)) static __inline__ int __attribute__((noinline)) *__attribute__((unused))
everywhere(int *__restrict p __attribute__((unused)), __attribute__(()) int n) __attribute__((pure))
{
    __attribute__((opencl_unroll_hint(2))) for (int i = 0; i < n; i++) __attribute__((block)) { ++*p; }
    for __attribute__((loop)) (; n; n--) ++*p;
    switch (n) { case 0: ++*p; __attribute__((fallthrough)); default: ++*p; }
    return p;
}

int leaves_an_expression(int x) { return 1 + ({ if (x) return 7; 2; }); }

__kernel __attribute__((reqd_work_group_size(1, 1, 1))) void __attribute__((vec_type_hint(uint4)))
test(global int *zeros __attribute__((endian(device))))
{
    int n = 1;
    expect(MAX(n++, 0) == 1 && n == 2 && leaves_an_expression(1) == 7 && leaves_an_expression(0) == 3);
    expect(kind((char)1) == 1 && kind(1.0f) == 2 && kind((int4)1) == 3 && kind(zeros) == 4 && kind(&n) == 5);
    expect(abs((Boxed){ 0 }) == 6 && abs(-n) == 2);
    expect(has_type((Four)0, float4) && has_type((Two)0, int2));
    expect(*everywhere(&n, 2) == 8);
    expect((n++ ?: 1) == 8 && n == 9 && (zeros[0] ?: 4) == 4);
    expect(__builtin_expect(n, 0) == 9 && __builtin_constant_p(2 * 3) && !__builtin_constant_p(n));
    expect(__builtin_choose_expr(0, 1.0f, 2) == 2 && __extension__ 1);
    expect(KIND(n++) == 1 && n == 9 && KIND((float4)0) == 2 && KIND(zeros) == 3 && KIND(1.0) == 4);
    _Alignas(32) char aligned = 0;
    expect((size_t)&aligned % 32 == 0);
}
