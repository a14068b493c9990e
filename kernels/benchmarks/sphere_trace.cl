// kind: divergent
// launch: (512, 256), None
// args: out(f32, 512 * 256), i32(64)
// tolerance: 1e-2
// outliers: 0.01
static float scene(float3 p) {
    float3 cell = p - 2 * floor(p * 0.5f) - 1;
    float ring = length((float2)(length(cell.xz) - 0.5f, p.y)) - 0.15f;
    return fmin(ring, p.y + 0.4f);
}
kernel void run(global float *depths, int most_steps) {
    int x = get_global_id(0), y = get_global_id(1);
    float3 eye = (float3)(0.3f, 1.2f, 0), ray = normalize((float3)(x - 256, y - 230, 300));
    float depth = 0;
    for (int step = 0; step < most_steps && depth < 30; step++) {
        float clearance = scene(eye + depth * ray);
        if (clearance < 1e-3f) break;
        depth += clearance;
    }
    depths[y * 512 + x] = depth;
}
