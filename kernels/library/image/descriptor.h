// What a kernel knows of an image. The runtime's `image/descriptor.rs` writes it.
//
// A launch is specialised on `format` and on its samplers, so branches on either cost nothing.

typedef struct {
    uint format;
    // Every image has three axes. The layers of an array lie along the last.
    int width, height, depth;
    global uchar *data;
    long row_pitch, slice_pitch;
    int channel_order, channel_data_type;
} descriptor;

typedef constant descriptor *image_handle;

// The fields of `format`.
#define CHANNEL_BITS(format) (8 << ((format) & 3))
#define CHANNEL_COUNT(format) (1 << ((format) >> 2 & 3))
#define TEXEL_BYTES(format) (CHANNEL_COUNT(format) << ((format) & 3))
#define FORMAT_SIGNED 0x10
#define FORMAT_FLOATING 0x20
#define FORMAT_BGRA 0x40
#define FORMAT_ARGB 0x80
// Offsets into the image need more than 31 bits.
#define FORMAT_LARGE 0x100
// What a single channel is, if it is not red.
#define FORMAT_ALPHA 0x200
#define FORMAT_INTENSITY 0x400
#define FORMAT_LUMINANCE 0x800
// The first three channels are stored along the sRGB curve.
#define FORMAT_SRGB 0x1000
