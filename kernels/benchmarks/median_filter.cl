// kind: pixels
// launch: (1920, 540), None
// args: out(u8, 1920 * 540), integers(u8, 1920 * 540, 256), i32(1920), i32(540)
static uchar middle(uchar a, uchar b, uchar c) {
    return max(min(a, b), min(max(a, b), c));
}
kernel void run(global uchar *out, global const uchar *in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    uchar low = 0, high = 255, middles[3];
    for (int i = 0; i < 3; i++) {
        global const uchar *row = in + clamp(y + i - 1, 0, height - 1) * width;
        uchar a = row[max(x - 1, 0)], b = row[x], c = row[min(x + 1, width - 1)];
        low = max(low, min(a, min(b, c)));
        high = min(high, max(a, max(b, c)));
        middles[i] = middle(a, b, c);
    }
    out[y * width + x] = middle(low, middle(middles[0], middles[1], middles[2]), high);
}
