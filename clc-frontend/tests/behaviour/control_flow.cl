#include "expect.h"

int classify(long value)
{
    int result = 0;
    switch (value) {
    case -1: result += 1;
    case 1L << 40: result += 2; break;
    default: result += 4;
    case 5 ... 9: result += 8;
    }
    return result;
}

int switch_into_a_loop(int count)
{
    int steps = 0, rounds = (count + 2) / 3;
    switch (count % 3) {
    case 0: do { steps++;
    case 2:      steps++;
    case 1:      steps++;
            } while (--rounds > 0);
    }
    return steps;
}

int goto_into_a_loop(int i)
{
    int total = 0;
    goto inside;
    for (; i < 4; i++) {
        total += 10;
    inside:
        total++;
        if (total > 30) goto out;
    }
out:
    return total;
}

int endless_unless(int stop)
{
    for (;;)
        if (stop) return 1;
}

kernel void test(global int *zeros)
{
    expect(classify(-1) == 3 && classify(1L << 40) == 2 && classify(0) == 12 && classify(9) == 8);
    expect(switch_into_a_loop(7) == 7 && switch_into_a_loop(6) == 6);
    expect(goto_into_a_loop(2) == 12 && goto_into_a_loop(-5) == 34 && endless_unless(1));

    int total = 0;
    for (int i = 0, j = 10; i < j; i++, j--) {
        switch (i) { case 1: continue; case 2: break; }
        if (i == 4) break;
        total += i;
    }
    expect(total == 5);
    do { if (total++ < 7) continue; total += 100; } while (total < 7);
    expect(total == 7);
    if (zeros[0]) if (total) total = 1; else total = 2;
    expect(total == 7);
    { goto end; total = 0; end: }
    expect(total == 7);
}
