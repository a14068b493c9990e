// host: buffer out 64; image in 4 4; launch run 4 4 out in
constant sampler_t sampler = CLK_FILTER_NEAREST | (FAULTY ? CLK_ADDRESS_NONE : CLK_ADDRESS_CLAMP_TO_EDGE);

kernel void run(global float4 *out, read_only image2d_t in) {
    int x = get_global_id(0);
    out[x] = read_imagef(in, sampler, (int2)(x - 1, 0)); // finds bounds: read at (-1, 0) of image `in`
}
