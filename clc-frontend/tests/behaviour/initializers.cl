#include "expect.h"

typedef struct { int a[2]; struct { char c; float f; } inner; } Nested;

constant int sparse[] = { [4] = 1, 2, [1 ... 2] = 7 };
constant Nested flat[] = { 1, 2, 3, 4, 5 };
constant char words[][4] = { "ab", { "cdef" }, { 'g' } };
constant int computed = sizeof sparse / sizeof *sparse + (3 > 2 ? 10 : 1 / 0);
constant float2 pairs[] = { (float2)(1, 2), { 3, 4 } };
extern constant int later[];
constant int later[2] = { 8, 9 };

int digit(int index) { const char digits[] = "0123456789"; return digits[index]; }

int changed_table(int index)
{
    int table[6] = { 1, 2, 3, 4, 5, 6 };
    table[index] += 10;
    return table[0] + table[1];
}

kernel void test(global int *zeros)
{
    int i = zeros[0];
    expect(computed == 16 && sparse[i] == 0 && sparse[i + 2] == 7 && sparse[i + 5] == 2);
    expect(sizeof flat == 2 * sizeof(Nested) && flat[i].inner.f == 4 && flat[i + 1].a[0] == 5 && !flat[i + 1].inner.c);
    expect(sizeof words == 12 && words[i][2] == 0 && words[i + 1][3] == 'f' && words[i + 2][0] == 'g');
    expect(pairs[i + 1].x == 3 && later[i + 1] == 9 && digit(i + 7) == '7' && digit(i + 10) == 0);
    expect(changed_table(0) == 13 && changed_table(1) == 13);

    for (int round = 0; round < 2; round++) {
        Nested n = { .inner.f = 2, .a[1] = round + 1 };
        char text[6] = "hi";
        int none[3] = {};
        expect(n.a[0] == 0 && n.a[1] == round + 1 && n.inner.f == 2 && text[1] == 'i' && !text[4] && !none[2]);
        n.a[0] = text[1] = text[4] = none[2] = 5;
    }
    Nested overridden = { .a = { 1, 2 }, .a = { 3 }, 4 };
    expect(overridden.a[0] == 3 && overridden.a[1] == 0 && overridden.inner.c == 4);
    struct { char name[4]; constant char *text; } labelled[] = { "abc", "de", "f", "gh" };
    expect(sizeof labelled == 32 && labelled[i + 1].name[0] == 'f' && labelled[i + 1].text[1] == 'h');
    int counted[] = { [0 ... 3] = ++i }, braced = { 6 };
    expect(i == 1 && counted[0] == 1 && counted[3] == 1 && braced == 6 && (int[]){ 4, 5 }[i] == 5);
}
