//! What one compilation of a kernel may assume about the launches that it serves.

use ferrocl_ir::{Function, Op, Query, Type};
use smallvec::SmallVec;

use crate::analysis::bounds::Bounds;
use crate::backend::Backend;
use crate::edit::{Rewrite, rewrite};
use crate::optimise::addresses::SMALL_OBJECT_BYTES;
use crate::vectorise::MAX_WIDTH;
use crate::{Argument, Footprint, NdRange};

/// Below this, ids fit an `int` with room to spare.
const SMALL_RANGE: u64 = 1 << 30;
/// A bundle of the usual width that has fewer work-items than this is slower than they are one by one.
const SHORT_ROW: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Tier {
    Interpret,
    /// One work-item at a time, with few passes.
    Quick,
    /// Bundles of work-items in 128-bit vectors.
    Vector,
    /// Bundles of work-items in the host's widest vectors.
    Wide,
}

impl Tier {
    pub(crate) fn backend(self) -> Option<Backend> {
        match self {
            Self::Interpret => None,
            Self::Quick => Some(Backend::Quick),
            Self::Vector => Some(Backend::Vector),
            Self::Wide => Some(Backend::Wide),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LocalSize {
    Any,
    /// Any, but expected to have rows too short for a bundle.
    ShortRows,
    /// The first dimension is a multiple of every bundle's width.
    WholeBundles,
    Exact([u64; 3]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SubGroups {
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
    small_range: bool,
    pub(crate) small_buffers: bool,
    /// The kernel calls a monitor that follows one work-item at a time.
    pub(crate) is_checked: bool,
    /// The format of each image argument and the bits of each sampler, by the argument's index.
    known_arguments: SmallVec<[(usize, u32); 2]>,
}

impl Variant {
    /// Code that serves every launch, and suits this variant's.
    pub fn generalised(&self) -> Self {
        let is_short = self.exact_local_size().is_some_and(|[row, ..]| row < SHORT_ROW);
        let local_size = if is_short { LocalSize::ShortRows } else { LocalSize::Any };
        let sub_groups = self.sub_groups.map(|sub_groups| SubGroups { straddle_rows: true, ..sub_groups });
        Self { local_size, sub_groups, ..Self::general(self.tier) }
    }

    /// The same assumptions, for another of the tiers that bundle work-items.
    pub fn on_tier(&self, tier: Tier) -> Self {
        Self { tier, ..self.clone() }
    }

    fn general(tier: Tier) -> Self {
        let known_arguments = SmallVec::new();
        Self {
            tier,
            local_size: LocalSize::Any,
            sub_groups: None,
            small_range: false,
            small_buffers: false,
            is_checked: false,
            known_arguments,
        }
    }

    /// Code for this launch, and for others like it.
    pub fn new(tier: Tier, footprint: &Footprint, range: &NdRange, arguments: &[Argument]) -> Self {
        let known = |(index, argument): (usize, &Argument)| match *argument {
            Argument::Image { format: bits, .. } | Argument::Sampler(bits) => Some((index, bits)),
            _ => None,
        };
        // Even on the quick tier, dropping the other formats' code saves more time than compiling again costs.
        let known_arguments = arguments.iter().enumerate().filter_map(known).collect();
        let (row, width) = (range.local_size[0], u64::from(MAX_WIDTH));
        let sub_groups = footprint.uses_sub_groups.then(|| {
            let (size, has_rows) = (range.sub_group_size, range.local_size[1..] != [1, 1]);
            SubGroups { size, straddle_rows: has_rows && !(row | range.global_size[0]).is_multiple_of(size.into()) }
        });
        match tier {
            Tier::Interpret => return Self::general(tier),
            Tier::Quick => return Self { known_arguments, sub_groups, ..Self::general(tier) },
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
        let small_buffers = arguments.iter().all(|argument| match *argument {
            Argument::Buffer { bytes, .. } | Argument::Image { bytes, .. } => bytes as u64 <= SMALL_OBJECT_BYTES,
            _ => true,
        });
        Self {
            tier,
            local_size,
            sub_groups,
            small_range: ends.max() < Some(SMALL_RANGE),
            small_buffers,
            is_checked: false,
            known_arguments,
        }
    }

    /// The same for a [checked](crate::check) kernel.
    pub(crate) fn checked(&self) -> Self {
        Self { is_checked: true, ..self.clone() }
    }

    pub fn tier(&self) -> Tier {
        self.tier
    }

    pub(crate) fn is_hot(&self) -> bool {
        self.tier >= Tier::Vector
    }

    pub(crate) fn bounds(&self) -> Bounds {
        let global = if self.small_range { SMALL_RANGE - 1 } else { u64::MAX };
        let local_id = self.exact_local_size().map_or([global; 3], |sizes| sizes.map(|size| size - 1));
        Bounds { local_id, global }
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

    /// Replaces the queries that this variant settles by their answers.
    pub(crate) fn specialise_queries(&self, function: &mut Function) {
        let sizes = self.exact_local_size();
        if sizes.is_none() && self.sub_groups.is_none() {
            return;
        }
        rewrite(function, |builder, instruction| {
            let Op::WorkItem(query, dimension) = *builder.function.op(instruction) else { return Rewrite::Keep };
            let answer = match (query, sizes.map(|sizes| sizes[usize::from(dimension)])) {
                (Query::LocalSize | Query::EnqueuedLocalSize, size) => size,
                (Query::LocalId, Some(1)) => Some(0),
                (Query::MaxSubGroupSize, _) => self.sub_groups.map(|sub_groups| sub_groups.size.into()),
                _ => None,
            };
            answer.map_or(Rewrite::Keep, |answer| Rewrite::Replace(builder.constant(Type::I64, answer)))
        });
    }

    /// Replaces the kernel's samplers, and loads of its images' formats, by constants. Says whether it has any.
    pub(crate) fn specialise_arguments(&self, kernel: &mut Function) -> bool {
        let params = kernel.blocks[Function::ENTRY].params.clone();
        for &(index, bits) in &self.known_arguments {
            let (param, constant) = (params[index], kernel.constant(Type::I32, bits.into()));
            if !kernel.ty(param).scalar.is_pointer() {
                kernel.map_uses(|value| if value == param { constant } else { value });
                continue;
            }
            rewrite(kernel, |builder, instruction| {
                let data = &builder.function.values[instruction];
                let is_format = matches!(data.op, Op::Load { .. }) && data.args[0] == param && data.ty == Type::I32;
                if is_format { Rewrite::Replace(constant) } else { Rewrite::Keep }
            });
        }
        !self.known_arguments.is_empty()
    }
}
