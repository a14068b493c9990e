// Texels in memory and their conversion. A texel travels in three forms: `words` as it is stored, `channels` one to
// a lane in stored order, and a `color` in RGBA order.

static global uchar *texel_address(image_handle image, int x, int y, int z) {
    int size = TEXEL_BYTES(image->format);
    if (image->format & FORMAT_LARGE) {
        return image->data + (z * image->slice_pitch + y * image->row_pitch + (long)x * size);
    }
    // A gather takes twice as many 32-bit offsets at a time.
    return image->data + (z * (int)image->slice_pitch + y * (int)image->row_pitch + x * size);
}

static uint4 load_words(image_handle image, int x, int y, int z) {
    global uchar *texel = texel_address(image, x, y, z);
    int size = TEXEL_BYTES(image->format);
    if (size == 16) return *(global uint4 *)texel;
    if (size == 8) return (uint4)(*(global uint2 *)texel, 0, 0);
    return (uint4)(size == 4 ? *(global uint *)texel : size == 2 ? *(global ushort *)texel : *texel, 0, 0, 0);
}

static void store_words(image_handle image, int x, int y, int z, uint4 words) {
    global uchar *texel = texel_address(image, x, y, z);
    int size = TEXEL_BYTES(image->format);
    if (size == 16) *(global uint4 *)texel = words;
    else if (size == 8) *(global uint2 *)texel = words.xy;
    else if (size == 4) *(global uint *)texel = words.x;
    else if (size == 2) *(global ushort *)texel = (ushort)words.x;
    else *texel = (uchar)words.x;
}

static int4 unpack(uint format, uint4 words) {
    int bits = CHANNEL_BITS(format);
    if (bits == 32) return as_int4(words);
    uint4 shifted = bits == 8 ? words.xxxx >> (uint4)(0, 8, 16, 24) : words.xxyy >> (uint4)(0, 16, 0, 16);
    if (format & FORMAT_SIGNED) return as_int4(shifted) << (32 - bits) >> (32 - bits);
    return as_int4(shifted) & ((1 << bits) - 1);
}

static uint4 pack(uint format, int4 channels) {
    int bits = CHANNEL_BITS(format);
    if (bits == 32) return as_uint4(channels);
    uint4 c = as_uint4(channels & ((1 << bits) - 1));
    // Channels that the format lacks would not be stored, but they would still be computed.
    if (CHANNEL_COUNT(format) < 4) c.zw = 0;
    if (CHANNEL_COUNT(format) < 2) c.y = 0;
    if (bits == 16) return (uint4)(c.x | c.y << 16, c.z | c.w << 16, 0, 0);
    return (uint4)(c.x | c.y << 8 | c.z << 16 | c.w << 24, 0, 0, 0);
}

// `opaque` holds the bits of an alpha of one.
static int4 color_of(uint format, int4 channels, int opaque) {
    if (format & FORMAT_ALPHA) return (int4)(0, 0, 0, channels.x);
    if (format & FORMAT_INTENSITY) return channels.xxxx;
    if (format & FORMAT_LUMINANCE) return (int4)(channels.xxx, opaque);
    if (CHANNEL_COUNT(format) == 1) return (int4)(channels.x, 0, 0, opaque);
    if (CHANNEL_COUNT(format) == 2) return (int4)(channels.xy, 0, opaque);
    return format & FORMAT_BGRA ? channels.zyxw : format & FORMAT_ARGB ? channels.yzwx : channels;
}

static int4 channels_of(uint format, int4 color) {
    return format & FORMAT_BGRA ? color.zyxw : format & (FORMAT_ARGB | FORMAT_ALPHA) ? color.wxyz : color;
}

// Both forms go from 0 to 255. The curve is written so that it ends at exactly 255.
static float3 from_srgb(float3 stored) {
    float3 curved = 255 * powr((stored - 255) * (1 / (255 * 1.055f)) + 1, 2.4f);
    return stored > 255 * 0.04045f ? curved : stored * (1 / 12.92f);
}

static float3 to_srgb(float3 linear) {
    return linear > 0.0031308f ? 1.055f * powr(linear, 1 / 2.4f) - 0.055f : 12.92f * linear;
}

// The largest value of an 8- or 16-bit integer channel.
static int channel_max(uint format) { return (1 << (CHANNEL_BITS(format) - (format & FORMAT_SIGNED ? 1 : 0))) - 1; }

// Channels as floats. Normalised ones are not scaled yet, so that filtering scales once.
static float4 unscaled_channels(uint format, uint4 words) {
    int4 channels = unpack(format, words);
    if (format & FORMAT_FLOATING) {
        return CHANNEL_BITS(format) == 32 ? as_float4(channels) : convert_float4(as_half4(convert_short4(channels)));
    }
    if (format & FORMAT_SRGB) return (float4)(from_srgb(convert_float3(channels.xyz)), channels.w);
    return convert_float4(format & FORMAT_SIGNED ? max(channels, -channel_max(format)) : channels);
}

static float4 float_color(uint format, float4 unscaled) {
    float4 channels = format & FORMAT_FLOATING ? unscaled : unscaled * (1.0f / channel_max(format));
    return as_float4(color_of(format, as_int4(channels), as_int(1.0f)));
}

static float4 decode_float(uint format, uint4 words) { return float_color(format, unscaled_channels(format, words)); }

static int4 decode_integer(uint format, uint4 words) { return color_of(format, unpack(format, words), 1); }

static uint4 encode_integer(uint format, int4 color) {
    if (CHANNEL_BITS(format) < 32) {
        int most = channel_max(format);
        color = format & FORMAT_SIGNED ? clamp(color, -most - 1, most) : as_int4(min(as_uint4(color), (uint)most));
    }
    return pack(format, channels_of(format, color));
}

static uint4 encode_float(uint format, float4 color) {
    if (format & FORMAT_SRGB) color.xyz = to_srgb(color.xyz);
    int4 bits = as_int4(color);
    if (!(format & FORMAT_FLOATING)) {
        int most = channel_max(format);
        bits = clamp(convert_int4_sat(rint(color * (float)most)), format & FORMAT_SIGNED ? -most - 1 : 0, most);
    } else if (CHANNEL_BITS(format) == 16) {
        bits = convert_int4(as_short4(convert_half4(color)));
    }
    return pack(format, channels_of(format, bits));
}
