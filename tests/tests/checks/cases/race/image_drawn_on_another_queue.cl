// host: buffer out 64; image picture 5 1
// faulty: launch draw 1 1 picture 3
// repaired: launch draw 1 1 picture 4
// host: queue second; launch run 4 1 out picture
kernel void draw(write_only image2d_t picture, int first) {
    write_imagef(picture, (int2)(first + get_global_id(0), 0), (float4)1); // finds race: write at offset 48 of `picture`
}

kernel void run(global float4 *out, read_only image2d_t picture) {
    const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
    int x = get_global_id(0);
    out[x] = read_imagef(picture, edge, (int2)(x, 0)); // other side
}
