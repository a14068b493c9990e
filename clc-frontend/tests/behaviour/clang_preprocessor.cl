#include "expect.h"

#define NOTHING
#define SUM(first, ...) (first __VA_OPT__(+ (0 + SECOND(__VA_ARGS__))))
#define SECOND(first, ...) first __VA_OPT__(* 10)
#define JOINED(name, ...) name ## __VA_OPT__(_more) ## _end
#define QUOTED(...) #__VA_OPT__(a (__VA_ARGS__))
#define UNRELATED(x) __VA_OPT__(x)

#if !__has_builtin(__builtin_astype) || !__has_builtin(__builtin_cosf) || !__has_builtin(__sync_fetch_and_add) \
    || !__has_builtin(__builtin_reduce_max) || !__has_builtin(__builtin_clz) || __has_builtin(__builtin_reduce_sub) \
    || __has_builtin(__builtin_alloca) || __has_builtin(__builtin_cosl) || __has_builtin(cos)
#error __has_builtin
#endif
#if !__has_feature(attribute_overloadable) || __has_feature(c_static_assert) || !__has_extension(__c_static_assert__) \
    || __has_feature(blocks) || __has_extension(c_atomic) || !__has_extension(attribute_ext_vector_type)
#error __has_feature
#endif
#if !__has_attribute(__weak__) || !__has_attribute(ext_vector_type) || __has_attribute(cleanup) || __has_attribute(_weak) \
    || __has_c_attribute(fallthrough) < 201904 || !__has_c_attribute(gnu::packed) || __has_c_attribute(packed) \
    || __has_declspec_attribute(noinline)
#error __has_attribute
#endif
#if !__has_warning("-Wint-conversion") || __has_warning("-Wshadow")
#error __has_warning
#endif

static int __VA_OPT__(int x) { return x; }

static float unfused(float x, float y)
{
#pragma clang fp reassociate(off) contract(off)
    return x * x - y;
}

kernel void test(global int *zeros)
{
    int x_end = 1, x_more_end = 2;
    expect(SUM(1) == 1 && SUM(1, NOTHING) == 1 && SUM(1, 2) == 3 && SUM(1, 2, 3) == 21 && UNRELATED(4) == 4);
    expect(JOINED(x) == 1 && JOINED(x, any) == 2 && sizeof QUOTED() == 1 && sizeof QUOTED(b, c) == sizeof "a (b, c)");
    expect(__INT_MAX__ == INT_MAX && __FLT_EPSILON__ == FLT_EPSILON && has_type((__SIZE_TYPE__)0, size_t));
    expect(__UINT32_MAX__ == UINT_MAX && __INT16_MAX__ == SHRT_MAX && __FINITE_MATH_ONLY__ == 0);
    global int *_Nonnull first = zeros;
    float near_one = 1 + FLT_EPSILON + *first, square = near_one * near_one;
    expect(unfused(near_one, square) == 0);
#line 47 "one/two/three.cl"
    expect(sizeof __FILE_NAME__ == sizeof "three.cl" && sizeof __FILE__ == sizeof "one/two/three.cl");
}
