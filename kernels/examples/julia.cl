// A Julia set, lit as if it were embossed in copper and steel. Each work-item makes one pixel.

// The orbit is chaotic, so a host that checks the picture must round just as the kernel does.
#pragma OPENCL FP_CONTRACT OFF

#define MAX_STEPS 400
#define SAMPLES 2 // along each side of a pixel

static float2 times(float2 a, float2 b) {
    return (float2)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

static float norm(float2 z) {
    return z.x * z.x + z.y * z.y;
}

// The light that comes from the point z, where a pixel is this wide.
static float3 shade(float2 z, float pixel) {
    float2 slope = (float2)(1, 0); // of the orbit, with respect to its start
    int steps = 0;
    for (; steps < MAX_STEPS && norm(z) < 1e4f; steps++) {
        slope = 2 * times(z, slope);
        z = times(z, z) + (float2)(-0.7885f, 0.1465f);
    }
    float steepness = sqrt(norm(slope)), radius = sqrt(norm(z));
    if (steps == MAX_STEPS || !(steepness > 0 && steepness < 1e15f)) return 0;

    float height = log(steps + 4 - log2(log(radius)));
    float3 metal = (float3)(0.50f, 0.36f, 0.30f) + (float3)(0.48f, 0.30f, 0.24f)
        * cos(2.2f * height + (float3)(2.6f, 3.1f, 3.9f));
    float2 normal = times(z / radius, (float2)(slope.x, -slope.y) / steepness);
    float light = 0.5f + 0.3f * normal.x + 0.4f * normal.y;
    float gleam = light * light * light * light;
    float distance = radius * log(radius) / steepness;
    float groove = distance / (distance + 0.15f * pixel), fade = 1 / (1 + 24 * distance);
    return (metal * (0.15f + light) + 0.3f * gleam * gleam) * groove * fade * fade;
}

kernel void julia(global uchar4 *picture) {
    int x = get_global_id(0), y = get_global_id(1), width = get_global_size(0), height = get_global_size(1);
    float pixel = 3.2f / width;
    float3 light = 0;
    for (int sample = 0; sample < SAMPLES * SAMPLES; sample++) {
        float2 within = ((float2)(sample % SAMPLES, sample / SAMPLES) + 0.5f) / SAMPLES;
        light += shade(((float2)(x - width / 2, height / 2 - y) + within) * pixel, pixel);
    }
    float3 colour = sqrt(light / (SAMPLES * SAMPLES));
    picture[y * width + x] = (uchar4)(convert_uchar3_sat_rte(255 * colour), 255);
}
