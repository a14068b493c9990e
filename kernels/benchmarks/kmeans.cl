// kind: arithmetic
// launch: (1 << 16,), None
// args: out(i32, 1 << 16), uniform(f32, 16 << 16), uniform(f32, 16 * 24), i32(1 << 16), i32(16), i32(24)
// outliers: 0.001
kernel void run(global int *nearest, global const float *features, global const float *centres, int points,
                int dimensions, int clusters) {
    int point = get_global_id(0), best = 0;
    if (point >= points) return;
    float least = INFINITY;
    for (int cluster = 0; cluster < clusters; cluster++) {
        float sum = 0;
        for (int d = 0; d < dimensions; d++) {
            float difference = features[d * points + point] - centres[cluster * dimensions + d];
            sum += difference * difference;
        }
        if (sum < least) least = sum, best = cluster;
    }
    nearest[point] = best;
}
