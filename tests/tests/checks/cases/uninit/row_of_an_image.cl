// host: buffer out 64; image picture 4 2 unset
// faulty: launch draw 4x1 1x1 picture
// repaired: launch draw 4x2 1x1 picture
// host: launch run 4 4 out picture
kernel void draw(write_only image2d_t picture) {
    write_imagef(picture, (int2)(get_global_id(0), get_global_id(1)), (float4)1);
}

kernel void run(global float4 *out, read_only image2d_t picture) {
    const sampler_t edge = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int x = get_global_id(0);
    out[x] = read_imagef(picture, edge, (float2)(x / 4.0f, 2)); // finds uninit: 16 bytes at offset 64 of `picture`
}
