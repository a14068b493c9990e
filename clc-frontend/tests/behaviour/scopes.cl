// Whether a name is a type depends on the scope, down to the token.
#include "expect.h"

typedef int T;
typedef unsigned int uint;
struct T { int T; };
;

int parameter_hides(int T) { return T * 2; }
T after_the_function(T (value)) { return value; }
inline int plain_inline(void) { return 1; }
static int declared_first();
extern inline int extern_inline(void) { return 3; }
static int declared_first() { return 2; }

// These share their names with built-ins, which still take the calls that do not suit them.
int ctz(int x) { return 77; }
float distance(float x) { return -x; }
void atomic_add(volatile global float *sum, float x) { *sum += x; }
float2 mix(float2 x, float2 y, float2 part) { return (float2)(mix(x.x, y.x, part.x), 9); }

kernel void other_kernel(global int *out) { *out = 6; }

kernel void test(global int *zeros)
{
    expect(parameter_hides(2) == 4 && after_the_function(3) == 3);
    expect(plain_inline() + declared_first() + extern_inline() == 6);
    {
        T T = 3, product = (T) * 2;
        expect(product == 6);
    }
    for (int T = 0; T < 1; T++)
        if (T) T--;
    T after_the_loop = 1;
    {
        enum { T = 9 };
        struct T { char other; };
        expect(T - 1 == 8 && sizeof(struct T) == 1);
    }
    struct T tagged = { .T = 4 };
    goto T;
T:
    expect(tagged.T == 4 && after_the_loop == 1);
    int length = 2, dot = length + 1, step = dot;
    expect(step == 3);
    other_kernel(zeros);
    expect(*zeros == 6);
    expect(ctz(1) == 77 && ctz(1u) == 77 && ctz((int2)4).x == 2);
    expect(distance(1) == -1 && distance((float2)0, (float2)(3, 4)) == 5);
    atomic_add((global float *)zeros + 1, 1);
    expect(atomic_add(zeros, 1) == 6 && *zeros == 7 && as_float(zeros[1]) == 1);
    expect(all(mix((float2)0, (float2)4, (float2)0.5f) == (float2)(2, 9)));
}
