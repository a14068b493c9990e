#include "expect.h"

typedef struct { int previous, current; } Pair;

int divisor(int a, int b) { return b ? divisor(b, a % b) : a; }
ulong factorial(uint n) { if (n < 2) return 1; return n * factorial(n - 1); }
int length(constant char *text) { return *text ? length(text + 1) + 1 : 0; }
bool is_power(int n) { return n == 1 || n % 3 == 0 && is_power(n / 3); }
Pair fibonacci(Pair pair, int n) { return n ? fibonacci((Pair){ pair.current, pair.previous + pair.current }, n - 1) : pair; }

void fill(global int *out, int n)
{
    if (n > 0) {
        *out = n;
        if (n % 2) fill(out + 1, n - 1);
        else (void)fill(out + 1, n - 3);
    }
}

int digits(int *count, int n) { return ++*count, n / 2 ? digits(&count[0], n / 2) : *count; }

int mixed(int n) { switch (n % 3) { case 1: return 5 ^ mixed(n - 1); case 2: return mixed(n - 1); } return n ?: 9; }

kernel void test(global int *zeros)
{
    expect(divisor(84, 36) == 12 && factorial(20) == 2432902008176640000 && length("seven..") == 7);
    expect(is_power(81) && !is_power(18) && mixed(2) == 12 && mixed(3) == 3);
    Pair start = { 0, 1 };
    expect(fibonacci(start, 10).previous == 55 && start.current == 1);
    fill(zeros, 9);
    expect(all(vload8(0, zeros) == (int8)(9, 8, 5, 4, 1, 0, 0, 0)));
    int count = 0;
    expect(digits(&count, 100) == 7);
}
