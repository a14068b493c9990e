//! The parts of buffers and images that several arguments describe together.

use crate::abi::arguments::triple;
use crate::image::transfer::Part;
use crate::memory::transfer::Rectangle;
use crate::prelude::*;

/// One side of a rectangular transfer.
pub(super) unsafe fn rectangle(
    origin: *const usize,
    region: *const usize,
    row: usize,
    slice: usize,
) -> Result<Rectangle> {
    // SAFETY: see the header of `arguments`.
    unsafe { Rectangle::new(triple(origin)?, triple(region)?, row, slice) }
}

/// A box of an image's elements.
pub(super) unsafe fn part(image: cl_mem, origin: *const usize, region: *const usize) -> Part {
    // SAFETY: see the header of `arguments`.
    unsafe { Part { image, origin: triple(origin), region: triple(region) } }
}
