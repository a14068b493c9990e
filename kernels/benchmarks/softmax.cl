// kind: barriers
// launch: (64, 4096), (64, 1)
// args: out(f32, 4096 * 500), uniform(f32, 4096 * 500, -8, 8), i32(500)
static float combine(local float *partial, float mine, bool add) {
    int lane = get_local_id(0);
    partial[lane] = mine;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int step = 32; step > 0; step /= 2) {
        if (lane < step) partial[lane] = add ? partial[lane] + partial[lane + step] : fmax(partial[lane], partial[lane + step]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    float all = partial[0];
    barrier(CLK_LOCAL_MEM_FENCE);
    return all;
}
kernel void run(global float *out, global const float *in, int columns) {
    local float partial[64];
    in += get_global_id(1) * columns, out += get_global_id(1) * columns;
    float largest = -INFINITY, sum = 0;
    for (int i = get_local_id(0); i < columns; i += 64) largest = fmax(largest, in[i]);
    largest = combine(partial, largest, false);
    for (int i = get_local_id(0); i < columns; i += 64) sum += out[i] = exp(in[i] - largest);
    sum = combine(partial, sum, true);
    for (int i = get_local_id(0); i < columns; i += 64) out[i] /= sum;
}
