// One element of one of Intel's blocks: `size` bytes of a 2D image as they are stored, where `at.x` counts bytes.
//
// Outside the image, a read finds the nearest texel repeated, and a write does nothing.

static int row_bytes(image_handle image) { return image->width * TEXEL_BYTES(image->format); }

static bool is_within_row(image_handle image, int x, int size) { return x >= 0 && x <= row_bytes(image) - size; }

ulong __read_image_block(image_handle image, int size, int2 at) {
    global uchar *row = texel_address(image, 0, clamp_to_edge(at.y, image->height), 0);
    if (is_within_row(image, at.x, size)) {
        global uchar *start = row + at.x;
        if (size == 8) return *(global ulong *)start;
        return size == 4 ? *(global uint *)start : size == 2 ? *(global ushort *)start : *start;
    }
    int within_texel = TEXEL_BYTES(image->format) - 1;
    ulong bits = 0;
    for (int byte = 0; byte < size; byte++) {
        int x = add_sat(at.x, byte);
        int texel = clamp_to_edge(x, row_bytes(image)) & ~within_texel;
        bits |= (ulong)row[texel + (x & within_texel)] << 8 * byte;
    }
    return bits;
}

void __write_image_block(image_handle image, int size, int2 at, ulong bits) {
    if ((uint)at.y >= (uint)image->height) return;
    global uchar *row = texel_address(image, 0, at.y, 0);
    if (is_within_row(image, at.x, size)) {
        global uchar *start = row + at.x;
        if (size == 8) *(global ulong *)start = bits;
        else if (size == 4) *(global uint *)start = (uint)bits;
        else if (size == 2) *(global ushort *)start = (ushort)bits;
        else *start = (uchar)bits;
        return;
    }
    for (int byte = 0; byte < size; byte++) {
        int x = add_sat(at.x, byte);
        if (is_within_row(image, x, 1)) row[x] = (uchar)(bits >> 8 * byte);
    }
}
