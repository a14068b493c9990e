// options: -cl-std=CL2.0
#include "expect.h"

typedef struct {
    char tag;
    long value;
} pair;
typedef int (^mapping)(int);

constant mapping negate = ^(int x) { return -x; };
static constant int unevaluated = sizeof(int) ^ 1;

// A program may use the names of device-side enqueue for itself.
int enqueue_kernel(int x) { return x + 1; }

int of_parameters(pair given, int factor) { return ^{ return (int)given.value * factor; }(); }

kernel void test(global int *zeros)
{
    int n = 3, table[2] = { 1, 2 };
    pair both = { 'a', 40 };
    mapping scale = ^(int x) { return x * n + (int)both.value; }, same = (scale);
    n = 4, both.value = 0;
    expect(scale(2) == 46 && same(1) == 43 && negate(n) == -4);
    expect(^int(int x) { return ^{ return negate(x) + n; }(); }(10) == -6);

    ^{ table[1] = 7, zeros[0] = both.tag; }();
    expect(table[1] == 7 && zeros[0] == 'a');
    expect(^{ return (pair){ 'b', n }; }().value == 4 && ^pair(pair own) { own.tag++; return own; }(both).tag == 'b');
    expect(has_type(^float { return 1; }(), float) && has_type(^{ return; }(), void) && has_type(^(uchar mapping) { return mapping; }(1), uchar));
    expect(of_parameters((pair){ 0, 6 }, 7) == 42 && enqueue_kernel(1) == 2 && unevaluated == 5);

    int sum = 0;
    for (int i = 0; i < 3; i++)
        sum += ^{ int n = 10; return n * i; }();
    expect(sum == 30);
}
