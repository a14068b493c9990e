// options: -Werror
// Code that cannot be reached, or that the programmer may know not to be, is not warned of.
#define NONE 0

enum Side { LEFT, RIGHT };

int endless(int n) { while (1) if (n++ > 9) return n; }
int both_arms(int n) { if (n) return 1; else return 2; }
int constant_test(void) { if (sizeof(int) == 4) return 1; }
int every_case(enum Side side) { switch (side) { case LEFT: return 1; case RIGHT: return 2; } }
int promised(int n) { if (n) return 1; __builtin_unreachable(); }

kernel void test(global int *out)
{
    int n = *out;
    *out = NONE ? n / NONE : endless(n) + both_arms(n) + constant_test() + every_case(n) + promised(n);
    if (NONE > 0 && n % NONE) *out = n / NONE;
    *out += n / 0.0f;
}
