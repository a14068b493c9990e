// kind: integer
// launch: (1 << 16,), None
// args: out(u32, 8 << 16), integers(u32, 64, 1 << 32), integers(u32, 16, 1 << 32)
// SHA-256's compression function with seeded round constants, on a block that holds each work-item's nonce.
#define RIGHT(x, count) rotate(x, 32u - count)
kernel void run(global uint8 *digest, constant uint *round_constants, constant uint *block) {
    uint w[16];
    for (int i = 0; i < 16; i++) w[i] = block[i];
    w[3] = get_global_id(0);
    uint a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8;
#pragma unroll
    for (int i = 0; i < 64; i++) {
        if (i >= 16) {
            uint x = w[(i + 1) & 15], y = w[(i + 14) & 15];
            w[i & 15] += (RIGHT(x, 7) ^ RIGHT(x, 18) ^ x >> 3) + w[(i + 9) & 15] + (RIGHT(y, 17) ^ RIGHT(y, 19) ^ y >> 10);
        }
        uint first = h + (RIGHT(e, 6) ^ RIGHT(e, 11) ^ RIGHT(e, 25)) + bitselect(g, f, e) + round_constants[i] + w[i & 15];
        uint second = (RIGHT(a, 2) ^ RIGHT(a, 13) ^ RIGHT(a, 22)) + bitselect(a, b, a ^ c);
        h = g, g = f, f = e, e = d + first, d = c, c = b, b = a, a = first + second;
    }
    digest[get_global_id(0)] = (uint8)(a, b, c, d, e, f, g, h);
}
