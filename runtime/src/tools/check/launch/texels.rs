//! Whether coordinates lie within an image.

use ferrocl_codegen::check::Texel;
use ferrocl_ir::{ImageKind, TexelAccess};

use super::bindings::Image;
use super::faults::Fault;

const NORMALIZED_COORDINATES: u32 = 1;

/// `staged` starts with the coordinates, as the kernel gave them.
pub(super) fn fault(texel: Texel, image: &Image, staged: &[u8], sampler: u32) -> Option<Fault> {
    let [width, height, depth] = image.extent;
    let (extent, dimensions, has_layers) = match texel.kind {
        ImageKind::Image1d | ImageKind::Image1dBuffer => ([width, 1, 1], 1, false),
        ImageKind::Image1dArray => ([width, depth, 1], 2, true),
        ImageKind::Image2d | ImageKind::Image2dDepth => ([width, height, 1], 2, false),
        ImageKind::Image2dArray | ImageKind::Image2dArrayDepth => (image.extent, 3, true),
        ImageKind::Image3d => (image.extent, 3, false),
    };
    let coordinates: [f64; 3] = std::array::from_fn(|axis| match staged.as_chunks().0[axis] {
        bytes if texel.is_float => f32::from_le_bytes(bytes).into(),
        bytes => i32::from_le_bytes(bytes).into(),
    });
    let is_normalized = texel.is_float && sampler & NORMALIZED_COORDINATES != 0;
    let is_inside =
        |axis: usize| (0.0..if is_normalized { 1.0 } else { extent[axis] as f64 }).contains(&coordinates[axis]);
    // Any sampler clamps the layer.
    let mut bounded = 0..dimensions - usize::from(has_layers && texel.access == TexelAccess::Sample);
    let writes = texel.access == TexelAccess::Write;
    (!bounded.all(is_inside)).then_some(Fault::Texel {
        argument: image.argument,
        writes,
        coordinates,
        extent,
        dimensions,
    })
}
