//! What one compilation of a kernel may assume about the launches that it serves.

use smallvec::SmallVec;

use super::{Argument, Assumed, Footprint, NdRange};
use crate::target::{MAX_WIDTH, Tier};

/// Below this, ids fit an `int` with room to spare.
pub const SMALL_RANGE: u64 = 1 << 30;
/// A bundle of the usual width that has fewer work-items than this is slower than they are one by one.
const SHORT_ROW: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LocalSize {
    Any,
    /// Any, but expected to have rows too short for a bundle.
    ShortRows,
    /// The first dimension is a multiple of every bundle's width.
    WholeBundles,
    Exact([u64; 3]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SubGroups {
    pub size: u16,
    /// One may hold the end of a row and the start of the next.
    pub straddle_rows: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    pub(crate) tier: Tier,
    pub(crate) local_size: LocalSize,
    /// Present if the kernel has anything to do with them.
    pub(crate) sub_groups: Option<SubGroups>,
    pub(crate) small_range: bool,
    /// The kernel calls a monitor that follows one work-item at a time.
    pub(crate) is_checked: bool,
    /// Nothing is assumed of the arguments beyond these.
    pub(crate) arguments: SmallVec<[Assumed; 8]>,
}

impl Variant {
    /// Code that serves every launch, and suits this variant's.
    pub fn generalised(&self) -> Self {
        let is_short = self.exact_local_size().is_some_and(|[row, ..]| row < SHORT_ROW);
        let local_size = if is_short { LocalSize::ShortRows } else { LocalSize::Any };
        let sub_groups = self.sub_groups.map(|sub_groups| SubGroups { straddle_rows: true, ..sub_groups });
        Self { local_size, sub_groups, ..Self::general(self.tier) }
    }

    fn general(tier: Tier) -> Self {
        Self {
            tier,
            local_size: LocalSize::Any,
            sub_groups: None,
            small_range: false,
            is_checked: false,
            arguments: SmallVec::new(),
        }
    }

    /// Code for this launch, and for others like it.
    pub fn new(tier: Tier, footprint: &Footprint, range: &NdRange, arguments: &[Argument]) -> Self {
        let (row, width) = (range.local_size[0], u64::from(MAX_WIDTH));
        let sub_groups = footprint.uses_sub_groups.then(|| {
            let (size, has_rows) = (range.sub_group_size, range.local_size[1..] != [1, 1]);
            SubGroups { size, straddle_rows: has_rows && !(row | range.global_size[0]).is_multiple_of(size.into()) }
        });
        match tier {
            Tier::Interpret => return Self::general(tier),
            Tier::Quick => {
                let arguments = arguments.iter().map(Assumed::format_of).collect();
                return Self { arguments, sub_groups, ..Self::general(tier) };
            }
            Tier::Vector | Tier::Wide => {}
        }
        let local_size = if (footprint.has_barriers || footprint.uses_sub_groups || row < width) && range.is_uniform() {
            LocalSize::Exact(range.local_size)
        } else if (row | range.global_size[0]).is_multiple_of(width) {
            LocalSize::WholeBundles
        } else {
            LocalSize::Any
        };
        let ends = range.global_offset.iter().zip(range.global_size).map(|(offset, size)| offset.saturating_add(size));
        Self {
            tier,
            local_size,
            sub_groups,
            small_range: ends.max() < Some(SMALL_RANGE),
            is_checked: false,
            arguments: Assumed::all_of(arguments, footprint),
        }
    }

    /// The same for a [checked](crate::check) kernel.
    pub(crate) fn checked(&self) -> Self {
        // Its pointers are numbers of objects, which it looks up.
        let arguments = self.arguments.iter().map(|&Assumed { bits, .. }| Assumed { bits, ..Assumed::default() });
        Self { is_checked: true, arguments: arguments.collect(), ..self.clone() }
    }

    /// The same assumptions for another tier that vectorises.
    pub fn on_tier(&self, tier: Tier) -> Self {
        Self { tier, ..self.clone() }
    }

    pub fn tier(&self) -> Tier {
        self.tier
    }

    pub(crate) fn is_hot(&self) -> bool {
        self.tier >= Tier::Vector
    }

    pub(crate) fn exact_local_size(&self) -> Option<[u64; 3]> {
        match self.local_size {
            LocalSize::Exact(sizes) => Some(sizes),
            _ => None,
        }
    }

    /// The dimension along which neighbouring work-items share a bundle.
    pub(crate) fn lane_dimension(&self) -> u8 {
        let sizes = self.exact_local_size().filter(|_| self.sub_groups.is_none());
        sizes.and_then(|sizes| sizes.iter().position(|&size| size > 1)).unwrap_or(0) as u8
    }
}
