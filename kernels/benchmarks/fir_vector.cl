// kind: explicit vectors
// launch: (1 << 17,), None
// args: out(f32, 1 << 20), uniform(f32, (1 << 20) + 48), uniform(f32, 48), i32(48)
kernel void run(global float8 *out, global const float *signal, constant float *taps, int count) {
    size_t i = get_global_id(0);
    float8 sum = 0;
    for (int tap = 0; tap < count; tap++) sum = mad(vload8(i, signal + tap), taps[tap], sum);
    out[i] = sum;
}
