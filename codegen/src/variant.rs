//! What one compilation of a kernel may assume about the launches that it serves.

use ferrocl_ir::{Function, Kernel, Op, ParameterKind, Query, Scalar, Type, Value};
use smallvec::SmallVec;

use crate::analysis::bounds::Bounds;
use crate::analysis::points_to::Pointee;
use crate::backend::Backend;
use crate::edit::{Rewrite, prepend, rewrite};
use crate::launch::little_endian;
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
    /// The kernel calls a monitor that follows one work-item at a time.
    pub(crate) is_checked: bool,
    /// Nothing is assumed of the arguments beyond these.
    arguments: SmallVec<[Assumed; 8]>,
}

/// What is assumed of one argument.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Assumed {
    /// An image's format, or a sampler.
    bits: Option<u32>,
    /// Arguments with different numbers share no memory.
    memory: Option<u16>,
    /// Its memory is well under 2 GiB, or it is a `long` that would fit an `int`.
    is_small: bool,
}

impl Assumed {
    /// What even the quick tier assumes: dropping the other formats' code saves more time than compiling again costs.
    fn format_of(argument: &Argument) -> Self {
        match *argument {
            Argument::Image { format: bits, .. } | Argument::Sampler(bits) => {
                Self { bits: Some(bits), ..Self::default() }
            }
            _ => Self::default(),
        }
    }

    fn all_of(arguments: &[Argument], footprint: &Footprint) -> SmallVec<[Self; 8]> {
        let mut all: SmallVec<[Self; 8]> = arguments.iter().map(Self::format_of).collect();
        for (index, argument) in arguments.iter().enumerate() {
            if let Argument::Bytes(bytes) = argument {
                let is_long = footprint.long_parameters.unbounded_shr(index as u32) & 1 == 1;
                all[index].is_small = is_long && i32::try_from(little_endian(bytes) as i64).is_ok();
            }
            let Some(extent) = argument.extent() else { continue };
            all[index].is_small = extent.bytes as u64 <= SMALL_OBJECT_BYTES;
            all[index].memory = u16::try_from(index).ok();
            for earlier in (0..index).filter(|&it| arguments[it].extent().is_some_and(|other| other.overlaps(extent))) {
                let (old, new) = (all[earlier].memory, all[index].memory);
                all.iter_mut().filter(|assumed| assumed.memory == old).for_each(|assumed| assumed.memory = new);
            }
        }
        all
    }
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

    /// What is known of the memory behind each of the kernel's parameters.
    pub(crate) fn pointees(&self, kernel: &Kernel) -> Vec<Pointee> {
        let assumed = self.arguments.iter().copied().chain(std::iter::repeat(Assumed::default()));
        let pointee = |(parameter, assumed): (&ferrocl_ir::Parameter, Assumed)| Pointee {
            number: assumed.memory.map(usize::from),
            is_small: assumed.is_small,
            is_image: matches!(parameter.kind, ParameterKind::Image(..)),
        };
        kernel.parameters.iter().zip(assumed).map(pointee).collect()
    }

    /// Tells the kernel what is assumed of its samplers, its images' formats and its `long`s. Says whether anything is.
    pub(crate) fn specialise_arguments(&self, kernel: &mut Function) -> bool {
        let mut changed = false;
        for (param, assumed) in kernel.blocks[Function::ENTRY].params.clone().into_iter().zip(&self.arguments) {
            match (assumed.bits, kernel.ty(param).scalar) {
                (Some(format), Scalar::Ptr(_)) => replace_format(kernel, param, format),
                (Some(sampler), _) => {
                    let constant = kernel.constant(Type::I32, sampler.into());
                    kernel.map_uses(|value| if value == param { constant } else { value });
                }
                (None, Scalar::I64) if assumed.is_small => narrow(kernel, param),
                (None, _) => continue,
            }
            changed = true;
        }
        changed
    }
}

fn replace_format(kernel: &mut Function, descriptor: Value, format: u32) {
    rewrite(kernel, |builder, instruction| {
        let data = &builder.function.values[instruction];
        let is_format = matches!(data.op, Op::Load { .. }) && data.args[0] == descriptor && data.ty == Type::I32;
        if is_format { Rewrite::Replace(builder.constant(Type::I32, format.into())) } else { Rewrite::Keep }
    });
}

/// Makes the kernel use the low half of a `long` parameter, extended again.
fn narrow(kernel: &mut Function, param: Value) {
    let (low, extended) = prepend(kernel, Function::ENTRY, |builder| {
        let low = builder.resize(param, Scalar::I32, true);
        (low, builder.resize(low, Scalar::I64, true))
    });
    kernel.map_uses(|value| if value == param { extended } else { value });
    kernel.values[low].args[0] = param;
}
