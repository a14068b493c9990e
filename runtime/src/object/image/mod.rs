//! Images: memory with a format and a shape.
//!
//! Every image has three axes here. Those that its kind lacks have length 1, and an array's layers lie along the last.

mod descriptor;
mod format;
mod sampler;

use std::sync::Arc;

pub use ferrocl_ir::ImageKind;

use self::descriptor::Descriptor;
pub use self::format::Format;
pub use self::sampler::{Addressing, Filter, Sampler};
use crate::config::Limits;
use crate::error::{Result, ensure};
use crate::object::{Memory, Pitches, Region, WeakMemory};

/// How an image's elements lie in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// The format alone says whether it holds depths.
    kind: ImageKind,
    format: Format,
    extent: [usize; 3],
    pitches: Pitches,
}

impl Layout {
    /// A layout without gaps.
    pub fn new(kind: ImageKind, format: Format, extent: [usize; 3], limits: &Limits) -> Result<Self> {
        let is_supported = format.suits(kind, limits);
        ensure!(
            is_supported,
            ImageFormatNotSupported,
            "depths need cl_khr_depth_images, and a 2D image or an array of those"
        );
        let (side, layers) = (limits.image2d_max_size, limits.image_max_array_size);
        let limits = match kind {
            ImageKind::Image1d => [side, 1, 1],
            ImageKind::Image1dBuffer => [limits.image_max_buffer_size, 1, 1],
            ImageKind::Image1dArray => [side, 1, layers],
            ImageKind::Image2d | ImageKind::Image2dDepth => [side, side, 1],
            ImageKind::Image2dArray | ImageKind::Image2dArrayDepth => [side, side, layers],
            ImageKind::Image3d => [limits.image3d_max_size; 3],
        };
        let within = extent.iter().zip(limits).all(|(length, limit)| (1..=limit).contains(length));
        ensure!(within, InvalidImageSize, "the image size {extent:?} is empty or exceeds {limits:?}");
        let row = extent[0] * format.element_size();
        Ok(Self { kind: kind.of_colors(), format, extent, pitches: Pitches { row, slice: row * extent[1] } })
    }

    /// The same image with the application's pitches, where zero means no gaps.
    pub fn with_pitches(self, given: Pitches) -> Result<Self> {
        let Pitches { row, slice } = self.host_pitches(self.extent, given);
        let (element, least_row) = (self.format.element_size(), self.extent[0] * self.format.element_size());
        ensure!(
            row >= least_row && row.is_multiple_of(element),
            InvalidImageDescriptor,
            "row pitch {row} is less than a row of {least_row} bytes, or no multiple of the element size {element}"
        );
        ensure!(
            slice / row >= self.extent[1] && slice.is_multiple_of(row) && slice.checked_mul(self.extent[2]).is_some(),
            InvalidImageDescriptor,
            "slice pitch {slice} does not suit {} rows of pitch {row}",
            self.extent[1]
        );
        Ok(Self { pitches: Pitches { row, slice }, ..self })
    }

    /// The pitches of a box of elements in the application's memory. Zero means no gaps.
    pub fn host_pitches(&self, [width, height, _]: [usize; 3], given: Pitches) -> Pitches {
        let row = if given.row == 0 { width.saturating_mul(self.format.element_size()) } else { given.row };
        let slice = if given.slice == 0 || !self.has_slices() { row.saturating_mul(height) } else { given.slice };
        Pitches { row, slice }
    }

    pub fn kind(&self) -> ImageKind {
        self.kind
    }

    pub fn has_shape_of(&self, other: &Self) -> bool {
        Self { format: other.format, ..*self } == *other
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn extent(&self) -> [usize; 3] {
        self.extent
    }

    pub fn pitches(&self) -> Pitches {
        self.pitches
    }

    /// Whether this is a 3D image or an array.
    pub fn has_slices(&self) -> bool {
        matches!(self.kind, ImageKind::Image1dArray | ImageKind::Image2dArray | ImageKind::Image3d)
    }

    /// The slice pitch as the C API reports it, which is zero for an image without slices.
    pub fn reported_slice_pitch(&self) -> usize {
        if self.has_slices() { self.pitches.slice } else { 0 }
    }

    /// The bytes that the image takes, gaps included.
    pub fn size(&self) -> usize {
        self.pitches.slice * self.extent[2]
    }

    /// A position or an extent with its first axis in bytes, not elements.
    pub fn in_bytes(&self, [x, y, z]: [usize; 3]) -> [usize; 3] {
        [x.saturating_mul(self.format.element_size()), y, z]
    }
}

#[derive(Clone)]
pub struct Image {
    layout: Layout,
    memory: Memory,
    descriptor: Arc<Descriptor>,
}

/// An image as a kernel's argument, which does not keep it alive.
#[derive(Clone)]
pub struct WeakImage {
    pub(crate) kind: ImageKind,
    pub(crate) layout: Layout,
    pub(crate) memory: WeakMemory,
    /// The descriptor's address, which is valid for as long as the memory is.
    pub(crate) descriptor: usize,
    pub(crate) format: u32,
}

impl Image {
    /// The image that starts at the beginning of `memory`.
    pub fn new(layout: Layout, memory: Memory) -> Result<Self> {
        let (needed, available) = (layout.size(), memory.size());
        ensure!(needed <= available, InvalidImageSize, "an image of {needed} bytes does not fit in {available} bytes");
        let descriptor = Arc::new(Descriptor::new(&layout, &memory));
        // A launch holds only the memory.
        let held = descriptor.clone();
        memory.destructors().push(move || drop(held));
        Ok(Self { layout, memory, descriptor })
    }

    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn downgrade(&self) -> WeakImage {
        let Layout { kind, format, .. } = self.layout;
        WeakImage {
            kind: kind.of_depths().filter(|_| format.is_depth()).unwrap_or(kind),
            layout: self.layout,
            memory: self.memory.downgrade(),
            descriptor: Arc::as_ptr(&self.descriptor).expose_provenance(),
            format: self.descriptor.format,
        }
    }

    /// A box of elements.
    pub fn region(&self, origin: [usize; 3], extent: [usize; 3]) -> Result<Region> {
        let Layout { extent: size, pitches, .. } = self.layout;
        ensure!(!extent.contains(&0), InvalidValue, "the region {extent:?} is empty");
        let within = (0..3).all(|axis| origin[axis] < size[axis] && extent[axis] <= size[axis] - origin[axis]);
        ensure!(within, InvalidValue, "the region {extent:?} at {origin:?} does not fit in an image of {size:?}");
        Region::new(&self.memory, self.layout.in_bytes(origin), self.layout.in_bytes(extent), pitches)
    }
}
