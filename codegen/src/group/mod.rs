//! From the code of one work-item to the code of whole work-groups.
//!
//! [`private`] moves the work-item's memory to the arena, [`barriers`] cuts its code into regions, and [`driver`] runs
//! each region for every bundle of the group before any bundle starts on the next. Within a region, [`turns`] lets a
//! bundle that waits give way to the others. [`sums`] holds back the atomic additions that nobody looks at.

pub mod barriers;
pub mod calls;
pub mod driver;
pub mod flat_ids;
mod grains;
mod grid_stride;
mod kept;
pub mod private;
pub mod region;
mod splitter;
pub mod sub_groups;
pub mod sum_table;
pub mod sums;
pub mod turns;

use crate::abi::{SubGroups, Tile, Variant};
use crate::optimise::{Effort, Pass};

pub const GRID_STRIDE: Pass = Pass::new("grid_stride", Effort::Reordering, grid_stride::run);

/// The resume point of a work-item that has returned, and the next region of a group that is finished.
const FINISHED: u64 = 0;

/// How a work-group is cut into bundles.
#[derive(Clone, Copy, Debug)]
pub struct Bundles {
    pub tile: Tile,
    /// The whole group counts as one row, by linear local id.
    pub is_flat: bool,
    /// A row may end within a bundle.
    pub ragged: bool,
    /// Rows are expected to be at least as long as a bundle.
    pub may_be_full: bool,
    pub local_size: Option<[u64; 3]>,
    /// One that waits gives way to the others.
    pub take_turns: bool,
}

impl Bundles {
    pub fn new(variant: &Variant, tile: Tile, lockstep: Option<SubGroups>) -> Self {
        let (is_flat, local_size) = (lockstep.is_some_and(|it| it.straddle_rows), variant.exact_local_size());
        let multiple: u64 = match local_size {
            Some(sizes) if is_flat => sizes.iter().product(),
            _ => variant.multiple(tile.dimension).into(),
        };
        let ragged = !multiple.is_multiple_of(tile.columns.into());
        let may_be_full = variant.expected_length(tile.dimension) >= tile.columns.into();
        Self { tile, is_flat, ragged, may_be_full, local_size, take_turns: variant.takes_turns }
    }

    pub fn count(self, mut local_size: [u64; 3]) -> u64 {
        if self.is_flat {
            local_size = [local_size.iter().product(), 1, 1];
        }
        local_size.into_iter().zip(self.tile.extent()).map(|(size, step)| size.div_ceil(step)).product()
    }
}
