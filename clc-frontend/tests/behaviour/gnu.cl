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
    __attribute__((branch)) if (n) ++*p;
    __attribute__((branch)) switch (n) { case 0: __attribute__((jump)) break; default: ++*p; }
    __attribute__((jump)) return p;
}

struct Later { char first, __attribute__((aligned(8))) second; };
__attribute__((alone));
constant float infinite = __builtin_inff(), not_a_number = __builtin_nanf("");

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
    expect(sizeof(struct Later) == 16 && __builtin_offsetof(struct Later, second) == 8);
    expect(__builtin_clz(n) == 28 && __builtin_clzll(n) == 60 && __builtin_ctz(n - 1) == 3 && __builtin_ctzl(0) == 64);
    expect(__builtin_popcount(-n) == 31 && __builtin_popcountl(-n) == 63 && has_type(__builtin_clzl(1), int));
    expect(__builtin_bswap16(0x12f4) == 0xf412 && __builtin_bswap32(0x81020384) == 0x84030281);
    expect(__builtin_bswap64(0x8102030405060788) == 0x8807060504030281);
    expect(infinite == INFINITY && __builtin_huge_valf() == infinite && as_long(__builtin_inf()) == 0x7ffL << 52);
    expect(isnan(not_a_number) && isnan(__builtin_nan("")) && has_type(__builtin_huge_val(), double));
    _Alignas(32) char aligned = 0;
    expect((size_t)&aligned % 32 == 0);
}
