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
}
