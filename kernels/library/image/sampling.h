// Addressing and filtering. No coordinate, even one whose result is undefined, reaches outside the image's memory.
//
// `size` repeats the descriptor's extents with a constant 1 for each axis that the image's type lacks.

#define ADDRESSING(sampler) ((sampler) & 0xe)

static bool is_inside(int x, int y, int z, int3 size) {
    return ((uint)x < (uint)size.x) & ((uint)y < (uint)size.y) & ((uint)z < (uint)size.z);
}

// Zero words decode to the border color of every format.
static uint4 fetch(image_handle image, int sampler, int3 size, int x, int y, int z) {
    if (ADDRESSING(sampler) == CLK_ADDRESS_CLAMP && !is_inside(x, y, z, size)) return 0;
    return load_words(image, x, y, z);
}

static int clamp_to_edge(int index, int size) { return min(max(index, 0), size - 1); }

static uint4 fetch_at_integers(image_handle image, int sampler, int3 size, int x, int y, int z) {
    if (ADDRESSING(sampler) != CLK_ADDRESS_CLAMP) {
        y = clamp_to_edge(y, size.y);
        z = clamp_to_edge(z, size.z);
        // Clamping x only where it is needed lets neighbouring work-items load a row in one piece.
        if ((uint)x >= (uint)size.x) return load_words(image, clamp_to_edge(x, size.x), y, z);
    }
    return fetch(image, sampler, size, x, y, z);
}

// A coordinate in texels, less `offset`, and held between -1 and `size`.
static float position(int sampler, float coordinate, int size, float offset) {
    if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT) coordinate -= floor(coordinate);
    if (ADDRESSING(sampler) == CLK_ADDRESS_MIRRORED_REPEAT) coordinate = fabs(coordinate - 2 * rint(0.5f * coordinate));
    float end = (float)size;
    if (sampler & CLK_NORMALIZED_COORDS_TRUE) coordinate *= end;
    coordinate -= offset;
    coordinate = coordinate > -1.0f ? coordinate : -1.0f;
    return coordinate < end ? coordinate : end;
}

// Converts a small whole number without the cost of saturation.
static int whole_to_int(float whole) { return as_int(whole + 0x1.8p23f) - as_int(0x1.8p23f); }

static int address(int sampler, int index, int size) {
    if (ADDRESSING(sampler) == CLK_ADDRESS_CLAMP) return index;
    if (ADDRESSING(sampler) == CLK_ADDRESS_REPEAT) return index + (index < 0 ? size : index >= size ? -size : 0);
    return clamp_to_edge(index, size);
}

static int nearest(int sampler, float coordinate, int size) {
    return address(sampler, whole_to_int(floor(position(sampler, coordinate, size, 0))), size);
}

static int nearest_layer(float coordinate, int layers) { return clamp_to_edge(convert_int_sat(rint(coordinate)), layers); }

// The two texels around a coordinate on one axis, and the weight of the second.
typedef struct {
    int first, second;
    float weight;
} neighbours;

static neighbours around(int sampler, float coordinate, int size) {
    float exact = position(sampler, coordinate, size, 0.5f), whole = floor(exact);
    neighbours pair;
    pair.first = address(sampler, whole_to_int(whole), size);
    pair.second = address(sampler, whole_to_int(whole) + 1, size);
    pair.weight = exact - whole;
    return pair;
}

// Two texels of a row, weighted so that their weights sum to `share`.
static float4 add_row(float4 sum, float share, image_handle image, int sampler, int3 size, neighbours x, int y, int z) {
    float4 first = unscaled_channels(image->format, fetch(image, sampler, size, x.first, y, z));
    float4 second = unscaled_channels(image->format, fetch(image, sampler, size, x.second, y, z));
    return (sum + first * (share * (1 - x.weight))) + second * (share * x.weight);
}

static float4 add_plane(float4 sum, float share, image_handle image, int sampler, int3 size, float2 point, int z) {
    neighbours x = around(sampler, point.x, size.x), y = around(sampler, point.y, size.y);
    sum = add_row(sum, share * (1 - y.weight), image, sampler, size, x, y.first, z);
    return add_row(sum, share * y.weight, image, sampler, size, x, y.second, z);
}

// Unlike +0, adding this changes nothing.
#define EMPTY_SUM ((float4)-0.0f)

static float4 filter_row(image_handle image, int sampler, int3 size, float x, int layer) {
    return add_row(EMPTY_SUM, 1, image, sampler, size, around(sampler, x, size.x), 0, layer);
}

static float4 filter_plane(image_handle image, int sampler, int3 size, float2 point, int layer) {
    return add_plane(EMPTY_SUM, 1, image, sampler, size, point, layer);
}

static float4 filter_volume(image_handle image, int sampler, int3 size, float4 point) {
    neighbours z = around(sampler, point.z, size.z);
    float4 sum = add_plane(EMPTY_SUM, 1 - z.weight, image, sampler, size, point.xy, z.first);
    return add_plane(sum, z.weight, image, sampler, size, point.xy, z.second);
}
