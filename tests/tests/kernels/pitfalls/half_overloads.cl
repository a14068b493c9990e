#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void run(PARAMETERS) {
    half x = ID % 8;
    half4 powers = rint(exp2((half4)(x)));
    half3 clamped = clamp(mix((half3)(0), (half3)(x), (half)0.5f), (half)1, (half)three);
    out[ID] = 100 * (int)powers.w + (int)dot(clamped, (half3)(2)) + signbit(copysign(x, (half)-1));
}

static int expected(void) { return (100 << ID % 8) + 3 * min(max(ID % 8, 2), 6) + 1; }
