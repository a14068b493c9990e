//! What one compilation of a kernel may assume about the launches that it serves.

use smallvec::SmallVec;

use super::{Argument, Assumed, Footprint, Length, NdRange, Plan, Reshape, Tile};
use crate::target::{MAX_WIDTH, Tier};

/// Below this, ids fit an `int` with room to spare.
pub const SMALL_RANGE: u64 = 1 << 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocalSize {
    exact: Option<[u64; 3]>,
    /// Powers of two that divide every group's size in each dimension.
    multiples: [u16; 3],
    /// How many lanes a group is expected to fill in each dimension. Only speed depends on it.
    expected: [u16; 3],
}

impl LocalSize {
    const ANY: Self = Self { exact: None, multiples: [1; 3], expected: [MAX_WIDTH, 1, 1] };

    fn of(range: &NdRange, is_worth_exact: bool) -> Self {
        let sizes = range.local_size;
        let exact = (is_worth_exact && range.is_uniform()).then_some(sizes);
        let multiples = std::array::from_fn(|axis| {
            let multiple = 1 << (sizes[axis] | range.global_size[axis]).trailing_zeros().min(MAX_WIDTH.ilog2());
            if exact.is_some() { multiple } else { coarse(multiple) }
        });
        Self { exact, multiples, expected: sizes.map(|size| size.min(MAX_WIDTH.into()).next_power_of_two() as u16) }
    }

    fn meet(self, other: Self) -> Self {
        let exact = self.exact.filter(|_| self.exact == other.exact);
        let common = |axis: usize| coarse(self.multiples[axis].min(other.multiples[axis]));
        Self { exact, multiples: if exact.is_some() { self.multiples } else { std::array::from_fn(common) }, ..self }
    }
}

/// Fewer cases make fewer variants.
fn coarse(multiple: u16) -> u16 {
    match multiple {
        MAX_WIDTH => MAX_WIDTH,
        4.. => 4,
        _ => 1,
    }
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
    /// It is quick code that gets a few more passes.
    pub(crate) is_light: bool,
    local_size: LocalSize,
    /// This is no assumption. Code for a reshaped launch is wrong for a flat one.
    pub(crate) reshape: Option<Reshape>,
    /// Present if the kernel has anything to do with them.
    pub(crate) sub_groups: Option<SubGroups>,
    /// Present if the kernel may count on a GPU's lockstep.
    pub(crate) warps: Option<SubGroups>,
    /// A loop that may wait lets the group's other work-items run.
    pub(crate) takes_turns: bool,
    pub(crate) small_range: bool,
    /// The global offset is a multiple of every width.
    has_even_offset: bool,
    /// The kernel calls a monitor that follows one work-item at a time.
    pub(crate) is_checked: bool,
    /// The executable is to know which of its instructions come from which line.
    pub(crate) keeps_lines: bool,
    /// Nothing is assumed of the arguments beyond these.
    pub(crate) arguments: SmallVec<[Assumed; 8]>,
}

impl Variant {
    /// Quick code that assumes nothing.
    pub(crate) fn general() -> Self {
        Self {
            tier: Tier::Quick,
            is_light: false,
            local_size: LocalSize::ANY,
            reshape: None,
            sub_groups: None,
            warps: None,
            takes_turns: true,
            small_range: false,
            has_even_offset: false,
            is_checked: false,
            keeps_lines: false,
            arguments: SmallVec::new(),
        }
    }

    /// Code for this launch, and for others like it.
    #[inline]
    pub fn new(tier: Tier, footprint: &Footprint, range: &NdRange, arguments: &[Argument]) -> Self {
        let row = range.local_size[0];
        let lanes = |size: u16| {
            let has_rows = range.local_size[1..] != [1, 1];
            SubGroups { size, straddle_rows: has_rows && !(row | range.global_size[0]).is_multiple_of(size.into()) }
        };
        let sub_groups = footprint.uses_sub_groups.then(|| lanes(range.sub_group_size));
        let warps = footprint.warp_size(range.sub_group_size).map(lanes);
        let general = Self { tier, sub_groups, warps, ..Self::general() };
        match tier {
            Tier::Interpret => {
                let warps = warps.or(sub_groups.filter(|_| footprint.is_for_lockstep));
                Self { sub_groups: None, warps, ..general }
            }
            Tier::Quick => Self { arguments: arguments.iter().map(Assumed::format_of).collect(), ..general },
            Tier::Vector | Tier::Wide => {
                let is_worth_exact =
                    footprint.has_barriers || sub_groups.or(general.warps).is_some() || row < MAX_WIDTH.into();
                let ends = range.global_offset.iter().zip(range.global_size).map(|(at, size)| at.saturating_add(size));
                Self {
                    local_size: LocalSize::of(range, is_worth_exact),
                    small_range: ends.max() < Some(SMALL_RANGE),
                    has_even_offset: range.global_offset.iter().all(|at| at.is_multiple_of(MAX_WIDTH.into())),
                    arguments: Assumed::all_of(arguments, footprint),
                    ..general
                }
            }
        }
    }

    /// On a tier that optimises, also takes the `int`s at these positions for constants.
    pub fn knowing(mut self, ints: impl Iterator<Item = (usize, u32)>) -> Self {
        if self.is_hot() {
            ints.for_each(|(position, bits)| self.arguments[position].bits = Some(bits));
        }
        self
    }

    /// This quick variant with a few more passes, and with what those need to know of a hot one's buffers.
    pub fn lightly_optimised(&self, hot: &Self) -> Self {
        let knowing =
            |(own, other): (&Assumed, &Assumed)| Assumed { memory: other.memory, is_small: other.is_small, ..*own };
        Self {
            is_light: true,
            arguments: self.arguments.iter().zip(&hot.arguments).map(knowing).collect(),
            ..self.clone()
        }
    }

    /// The variant must have been made for the range that came with the reshaping.
    pub fn reshaped(self, reshape: Option<Reshape>) -> Self {
        // Its only offset is in a dimension without ids.
        Self { reshape, has_even_offset: self.has_even_offset || reshape.is_some() && self.is_hot(), ..self }
    }

    /// The length as a constant, if the variant knows it.
    pub(crate) fn known(&self, length: Length) -> Length {
        let Length::Argument(position) = length else { return length };
        let bits = self.arguments.get(position).and_then(|assumed| assumed.bits);
        bits.map_or(length, |bits| Length::Constant(bits.into()))
    }

    /// Whether the two differ only in what they assume, so that they can [meet](Self::meet).
    pub fn is_sibling_of(&self, other: &Self) -> bool {
        self.tier == other.tier && self.reshape.map(|it| it.length) == other.reshape.map(|it| it.length)
    }

    /// This variant, less the assumptions that do not hold for a sibling.
    pub fn meet(&self, other: &Self) -> Self {
        debug_assert!(self.is_sibling_of(other), "the code of neither would be right for the other");
        let either = |(this, that): (SubGroups, SubGroups)| if this.straddle_rows { this } else { that };
        Self {
            local_size: self.local_size.meet(other.local_size),
            reshape: self.reshape.zip(other.reshape).map(|(this, that)| if this.is_exact { that } else { this }),
            sub_groups: self.sub_groups.zip(other.sub_groups).map(either),
            warps: self.warps.zip(other.warps).map(either),
            small_range: self.small_range && other.small_range,
            has_even_offset: self.has_even_offset && other.has_even_offset,
            arguments: Assumed::meet(&self.arguments, &other.arguments),
            ..*self
        }
    }

    /// Whether its code is right for, and suits, the launches of another variant of the same kernel.
    pub fn serves(&self, other: &Self) -> bool {
        self.is_sibling_of(other) && self.local_size.expected == other.local_size.expected && self.meet(other) == *self
    }

    /// The same for a [checked](crate::check) kernel.
    pub(crate) fn checked(&self) -> Self {
        // Its pointers are numbers of objects, which it looks up.
        let arguments = self.arguments.iter().map(|&Assumed { bits, .. }| Assumed { bits, ..Assumed::default() });
        Self { is_checked: true, warps: None, arguments: arguments.collect(), ..self.clone() }
    }

    pub fn with_lines(&self) -> Self {
        Self { keeps_lines: true, ..self.clone() }
    }

    /// The same assumptions for another tier that vectorises.
    pub fn on_tier(&self, tier: Tier) -> Self {
        Self { tier, is_light: false, ..self.clone() }
    }

    pub fn tier(&self) -> Tier {
        self.tier
    }

    pub(crate) fn is_hot(&self) -> bool {
        self.tier >= Tier::Vector
    }

    pub(crate) fn exact_local_size(&self) -> Option<[u64; 3]> {
        self.local_size.exact
    }

    /// How many work-items a group is expected to have along a dimension, as far as that matters to a bundle.
    pub(crate) fn expected_length(&self, dimension: u8) -> u64 {
        let axis = usize::from(dimension);
        self.local_size.exact.map_or(self.local_size.expected[axis].into(), |sizes| sizes[axis])
    }

    /// A power of two that divides every group's size along a dimension.
    pub(crate) fn multiple(&self, dimension: u8) -> u16 {
        self.local_size.multiples[usize::from(dimension)]
    }

    /// A power of two that divides the global id of each group's first work-item.
    pub(crate) fn group_start_multiple(&self, dimension: u8) -> u16 {
        if self.has_even_offset { self.multiple(dimension) } else { 1 }
    }

    /// The plan with no more rows than every group has.
    pub(crate) fn fit(&self, plan: Plan) -> Plan {
        let rows = plan.tile.rows.min(self.multiple(plan.tile.row_dimension()));
        Plan { tile: Tile { rows, ..plan.tile }, ..plan }
    }
}
