//! From the code of one work-item to the code of whole work-groups.
//!
//! [`private`] moves the work-item's memory to the arena, [`barriers`] cuts its code into regions, and [`driver`] runs
//! each region for every bundle of the group before any bundle starts on the next.

pub mod barriers;
pub mod driver;
mod grid_stride;
mod kept;
pub mod private;
pub mod region;
mod splitter;
pub mod sub_groups;

use crate::abi::{LocalSize, Variant};
use crate::optimise::{Effort, Pass};

pub const GRID_STRIDE: Pass = Pass::new("grid_stride", Effort::Reshaping, grid_stride::run);

/// The resume point of a work-item that has returned, and the next region of a group that is finished.
const FINISHED: u64 = 0;

/// How a work-group is cut into bundles: rows along one dimension, in runs of `width`.
#[derive(Clone, Copy, Debug)]
pub struct Bundles {
    pub width: u16,
    pub dimension: u8,
    /// The whole group counts as one row, by linear local id.
    pub is_flat: bool,
    /// A row may end within a bundle.
    pub ragged: bool,
    pub local_size: Option<[u64; 3]>,
}

impl Bundles {
    pub fn new(variant: &Variant, width: u16) -> Self {
        let dimension = variant.lane_dimension();
        let is_flat = variant.sub_groups.is_some_and(|sub_groups| sub_groups.straddle_rows);
        let ragged = match variant.local_size {
            LocalSize::Exact(sizes) if is_flat => !sizes.iter().product::<u64>().is_multiple_of(width.into()),
            LocalSize::Any | LocalSize::ShortRows => width > 1,
            LocalSize::WholeBundles => false,
            LocalSize::Exact(sizes) => !sizes[usize::from(dimension)].is_multiple_of(width.into()),
        };
        Self { width, dimension, is_flat, ragged, local_size: variant.exact_local_size() }
    }

    pub fn count(self, mut local_size: [u64; 3]) -> u64 {
        if self.is_flat {
            local_size = [local_size.iter().product(), 1, 1];
        }
        let row = &mut local_size[usize::from(self.dimension)];
        *row = row.div_ceil(self.width.into());
        local_size.iter().product()
    }
}
