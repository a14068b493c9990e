//! Which texel of an image some coordinates mean, if any.

use ferrocl_codegen::check::Texel;
use ferrocl_ir::{ImageKind, TexelAccess};

use super::bindings::Image;
use super::faults::Fault;
use crate::object::Addressing;

const NORMALIZED_COORDINATES: u32 = 1;
const ADDRESSING_MODE: u32 = 0xe;

pub(super) enum Landing {
    /// The offset of the texel that has most weight in the result.
    At(usize),
    /// The sampler says what lies there.
    Border,
    Outside(Fault),
}

/// `staged` has the coordinates, as the kernel gave them.
pub(super) fn locate(texel: Texel, image: &Image, staged: [u32; 4], sampler: u32) -> Landing {
    let (size @ [width, height, depth], pitches) = (image.layout.extent(), image.layout.pitches());
    let (extent, dimensions, has_layers) = match texel.kind {
        ImageKind::Image1d | ImageKind::Image1dBuffer => ([width, 1, 1], 1, false),
        ImageKind::Image1dArray => ([width, depth, 1], 2, true),
        ImageKind::Image2d | ImageKind::Image2dDepth => ([width, height, 1], 2, false),
        ImageKind::Image2dArray | ImageKind::Image2dArrayDepth => (size, 3, true),
        ImageKind::Image3d => (size, 3, false),
    };
    let second_pitch = if texel.kind == ImageKind::Image1dArray { pitches.slice } else { pitches.row };
    let steps = [image.layout.format().element_size(), second_pitch, pitches.slice];
    let coordinates: [f64; 3] = std::array::from_fn(|axis| match staged[axis] {
        bits if texel.is_float => f32::from_bits(bits).into(),
        bits => bits.cast_signed().into(),
    });
    let (is_normalized, mode) = (texel.is_float && sampler & NORMALIZED_COORDINATES != 0, sampler & ADDRESSING_MODE);
    let mut offset = 0;
    for axis in 0..dimensions {
        let length = extent[axis] as f64;
        let position = match coordinates[axis] {
            // Any sampler clamps the layer.
            layer if has_layers && axis + 1 == dimensions && texel.access == TexelAccess::Sample => {
                layer.round_ties_even()
            }
            coordinate => {
                let position = if is_normalized { coordinate * length } else { coordinate };
                match mode {
                    _ if (0.0..length).contains(&position) || mode == Addressing::ClampToEdge as u32 => position,
                    0 => {
                        let (argument, writes) = (image.argument, texel.access == TexelAccess::Write);
                        return Landing::Outside(Fault::Texel { argument, writes, coordinates, extent, dimensions });
                    }
                    _ => return Landing::Border,
                }
            }
        };
        offset += (position as usize).min(extent[axis] - 1) * steps[axis];
    }
    Landing::At(offset)
}
