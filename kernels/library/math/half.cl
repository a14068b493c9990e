// The math functions for `half` that would go wrong if they were computed in `float` and rounded, as the rest are.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

float __fract_f32(float x);

// The sum is exact in `double` whenever it lies near a tie between two halves.
half __fma_f16(half a, half b, half c) { return (half)((double)a * (double)b + (double)c); }

half __fract_f16(half x) {
    float fraction = __fract_f32((float)x), almost_one = 0x1.ffcp-1f;
    return (half)(fraction > almost_one ? almost_one : fraction);
}

half __nan_f16(ushort code) { return as_half((ushort)(code | 0x7e00)); }

half __nextafter_f16(half from, half towards) {
    float x = (float)from, y = (float)towards;
    int neighbour = as_ushort(from) + ((x < y) == (x > 0) ? 1 : -1), target = as_ushort(towards);
    int next = x == y ? target : x == 0 ? (target & 0x8000) | 1 : neighbour;
    return as_half((ushort)((x != x) | (y != y) ? 0x7e00 : next));
}
