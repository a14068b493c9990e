// host: buffer out 64; image picture 4 1 unset
// faulty: launch draw 3 1 picture 0
// repaired: launch draw 4 1 picture 0
// host: launch run 4 1 out picture
kernel void draw(write_only image2d_t picture, int first) {
    write_imagef(picture, (int2)(first + get_global_id(0), 0), (float4)1);
}

kernel void run(global float4 *out, read_only image2d_t picture) {
    const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int x = get_global_id(0);
    out[x] = read_imagef(picture, edge, (int2)(x, 0)); // finds uninit: 16 bytes at offset 48 of `picture`
}
