// kind: pixels
// launch: (1920, 1080), None
// args: out(u8, 3 * 1920 * 1080), integers(u8, 1920 * 1080, 256), integers(u8, 1920 * 540, 256), i32(1920)
kernel void run(global uchar *rgb, global const uchar *luma, global const uchar2 *chroma, int width) {
    int x = get_global_id(0), y = get_global_id(1);
    int brightness = 298 * (luma[y * width + x] - 16) + 128;
    int2 colour = convert_int2(chroma[y / 2 * (width / 2) + x / 2]) - 128;
    int3 scaled = brightness + (int3)(409 * colour.y, -100 * colour.x - 208 * colour.y, 516 * colour.x);
    vstore3(convert_uchar3_sat(scaled >> 8), y * width + x, rgb);
}
