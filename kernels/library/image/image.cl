// The image built-ins, by the names under which the front end calls them.
//
// Their `integer` forms serve both the signed and the unsigned built-ins, since the format says which applies. A read
// without a sampler gets CLK_ADDRESS_CLAMP.

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

#include "descriptor.h"
#include "texel.h"
#include "sampling.h"
#include "block.h"

int __get_image_width(image_handle image) { return image->width; }
int __get_image_height(image_handle image) { return image->height; }
int __get_image_depth(image_handle image) { return image->depth; }
size_t __get_image_array_size(image_handle image) { return image->depth; }
int2 __get_image_dim_2d(image_handle image) { return (int2)(image->width, image->height); }
int4 __get_image_dim_3d(image_handle image) { return (int4)(image->width, image->height, image->depth, 0); }
int __get_image_channel_order(image_handle image) { return image->channel_order; }
int __get_image_channel_data_type(image_handle image) { return image->channel_data_type; }

// Each shape is described by its size, by the texel that coordinates `at` select, and by how it is filtered.
#define AXIS(coordinate, extent) nearest(sampler, coordinate, image->extent)
#define LAYER(coordinate) nearest_layer(coordinate, image->depth)

#define SIZE_1d (int3)(image->width, 1, 1)
#define WRITTEN_1d at, 0, 0
#define READ_1d at, 0, 0
#define NEAREST_1d AXIS(at, width), 0, 0
#define FILTER_1d filter_row(image, sampler, SIZE_1d, at, 0)

#define SIZE_1d_array (int3)(image->width, 1, image->depth)
#define WRITTEN_1d_array at.x, 0, at.y
#define READ_1d_array at.x, 0, clamp_to_edge(at.y, image->depth)
#define NEAREST_1d_array AXIS(at.x, width), 0, LAYER(at.y)
#define FILTER_1d_array filter_row(image, sampler, SIZE_1d_array, at.x, LAYER(at.y))

#define SIZE_2d (int3)(image->width, image->height, 1)
#define WRITTEN_2d at.x, at.y, 0
#define READ_2d at.x, at.y, 0
#define NEAREST_2d AXIS(at.x, width), AXIS(at.y, height), 0
#define FILTER_2d filter_plane(image, sampler, SIZE_2d, at, 0)

#define SIZE_2d_array SIZE_3d
#define WRITTEN_2d_array at.x, at.y, at.z
#define READ_2d_array at.x, at.y, clamp_to_edge(at.z, image->depth)
#define NEAREST_2d_array AXIS(at.x, width), AXIS(at.y, height), LAYER(at.z)
#define FILTER_2d_array filter_plane(image, sampler, SIZE_2d_array, at.xy, LAYER(at.z))

#define SIZE_3d (int3)(image->width, image->height, image->depth)
#define WRITTEN_3d at.x, at.y, at.z
#define READ_3d at.x, at.y, at.z
#define NEAREST_3d AXIS(at.x, width), AXIS(at.y, height), AXIS(at.z, depth)
#define FILTER_3d filter_volume(image, sampler, SIZE_3d, at)

#define AT_INTEGERS(shape, coordinates, kind, color_type)                                                     \
    color_type __read_image_##shape##_##kind(image_handle image, int sampler, coordinates at) {               \
        return decode_##kind(image->format, fetch_at_integers(image, sampler, SIZE_##shape, READ_##shape));   \
    }                                                                                                         \
    void __write_image_##shape##_##kind(image_handle image, coordinates at, color_type color) {               \
        uint4 words = encode_##kind(image->format, color);                                                    \
        if (is_inside(WRITTEN_##shape, SIZE_##shape)) store_words(image, WRITTEN_##shape, words);             \
    }

#define SHAPE(shape, integer_coordinates, float_coordinates)                                                  \
    AT_INTEGERS(shape, integer_coordinates, float, float4)                                                    \
    AT_INTEGERS(shape, integer_coordinates, integer, int4)                                                    \
    int4 __sample_image_##shape##_integer(image_handle image, int sampler, float_coordinates at) {            \
        return decode_integer(image->format, fetch(image, sampler, SIZE_##shape, NEAREST_##shape));           \
    }                                                                                                         \
    float4 __sample_image_##shape##_float(image_handle image, int sampler, float_coordinates at) {            \
        if (sampler & CLK_FILTER_LINEAR) return float_color(image->format, FILTER_##shape);                   \
        return decode_float(image->format, fetch(image, sampler, SIZE_##shape, NEAREST_##shape));             \
    }

SHAPE(1d, int, float)
SHAPE(1d_array, int2, float2)
SHAPE(2d, int2, float2)
SHAPE(2d_array, int4, float4)
SHAPE(3d, int4, float4)
