// The product is 1 - 2^-26, which rounds to 1 unless it is fused with the sum.
#include "expect.h"

float fused(float a, float b) { return a * b - 1; }

float in_two_statements(float a, float b)
{
    float product = a * b;
    return product - 1;
}

float off_in_a_block(float a, float b)
{
#pragma OPENCL FP_CONTRACT OFF
    return a * b - 1;
}

float on_again(float a, float b) { return 1 - a * b; }

#pragma OPENCL FP_CONTRACT OFF
float off_in_the_file(float a, float b) { return a * b - 1; }

kernel void test(global int *zeros)
{
    float a = 1 + 0x1p-13f, b = 1 - 0x1p-13f;
    expect(fused(a, b) == -0x1p-26f && on_again(a, b) == 0x1p-26f);
    expect(in_two_statements(a, b) == 0 && off_in_a_block(a, b) == 0 && off_in_the_file(a, b) == 0);
}
