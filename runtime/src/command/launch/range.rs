//! The index space of a launch: checking it, and choosing a local size that feeds all cores and all lanes.

use crate::config::{FULL_ROW as ROW, MAX_WORK_GROUP_SIZE};
use crate::error::{Result, ensure, error};
use crate::object::{Arguments, Device, Kernel};

/// A group this large hides the cost of starting it.
const LARGE_GROUP: usize = 2048;
/// The most that GPUs choose. Kernels that look at their group often size their arrays for no more.
const PORTABLE_GROUP: usize = 256;
/// Rows shorter than this leave most of a vector register empty.
const SHORT_ROW: usize = 16;
/// As many rows as a bundle usually spans.
const BLOCK_ROWS: usize = 4;
/// Enough groups for the compute units to finish together, though the groups take unequal times.
const GROUPS_PER_UNIT: usize = 16;
/// A shuffled device cuts a range up as for this many compute units.
const SHUFFLED_UNITS: usize = 4;

/// Dimensions that a launch does not have are of size 1, at offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    pub dimensions: usize,
    pub offset: [usize; 3],
    pub global: [usize; 3],
    /// `None` leaves the choice to the runtime.
    pub local: Option<[usize; 3]>,
}

impl NdRange {
    /// A range with no work-items.
    pub fn empty(dimensions: usize) -> Result<Self> {
        ensure!(
            (1..=3).contains(&dimensions),
            InvalidWorkDimension,
            "a launch has 1, 2 or 3 dimensions, not {dimensions}"
        );
        Ok(Self { dimensions, offset: [0; 3], global: [0, 1, 1], local: None })
    }

    /// Extends sizes or offsets to three dimensions.
    pub fn pad(given: &[usize], filler: usize) -> [usize; 3] {
        std::array::from_fn(|dimension| given.get(dimension).copied().unwrap_or(filler))
    }

    pub(super) fn in_groups_of(&self, local: [usize; 3], sub_group_size: u16) -> ferrocl_codegen::NdRange {
        let [global_offset, global_size, local_size] =
            [self.offset, self.global, local].map(|sizes| sizes.map(|size| size as u64));
        ferrocl_codegen::NdRange {
            work_dim: self.dimensions as u32,
            global_offset,
            global_size,
            local_size,
            sub_group_size,
        }
    }

    pub(super) fn work_items(&self) -> Result<usize> {
        let Self { offset, global, .. } = self;
        let overflows = (0..3).find(|&dimension| offset[dimension].checked_add(global[dimension]).is_none());
        if let Some(dimension) = overflows {
            return Err(error!(
                InvalidGlobalOffset,
                "the offset and the global size overflow in dimension {dimension}"
            ));
        }
        let count = global.iter().try_fold(1usize, |count, &size| count.checked_mul(size));
        count
            .ok_or_else(|| error!(InvalidGlobalWorkSize, "the global size {global:?} has too many work-items to count"))
    }
}

impl Kernel {
    /// The local size that a launch has, as far as the application can tell.
    pub fn local_size(&self, device: &Device, arguments: &Arguments, range: &NdRange) -> Result<[usize; 3]> {
        self.bind(arguments, &mut Default::default(), &mut Default::default())?;
        range.work_items()?;
        match range.local.or(self.implied_local_size()) {
            Some(local) => self.check_local_size(range, local).map(|()| local),
            None => Ok(self.visible_local_size(device, range.global)),
        }
    }

    pub(super) fn check_local_size(&self, range: &NdRange, local: [usize; 3]) -> Result<()> {
        let (name, most) = (self.name(), self.limits().max_work_group_size);
        if let Some(required) = self.required_local_size() {
            ensure!(
                local == required,
                InvalidWorkGroupSize,
                "kernel `{name}` requires local size {required:?}, not {local:?}"
            );
        }
        for (dimension, (size, most)) in local.into_iter().zip(self.limits().max_work_item_sizes).enumerate() {
            ensure!(size <= most, InvalidWorkItemSize, "local size {size} exceeds {most} in dimension {dimension}");
        }
        let size: usize = local.iter().product();
        ensure!(
            (1..=most).contains(&size),
            InvalidWorkGroupSize,
            "a work-group has from 1 to {most} work-items, not {size}"
        );
        if let Some(required) = self.required_sub_group_count() {
            let count = size.div_ceil(self.sub_group_size().into());
            ensure!(
                count == required,
                InvalidWorkGroupSize,
                "kernel `{name}` requires {required} sub-groups, but local size {local:?} makes {count}"
            );
        }
        for (dimension, (global, local)) in range.global.into_iter().zip(local).enumerate() {
            ensure!(
                global.is_multiple_of(local) || self.program.allows_non_uniform_groups(),
                InvalidWorkGroupSize,
                "local size {local} does not divide global size {global} in dimension {dimension}{}",
                self.program.remedy_for_non_uniform_groups()
            );
        }
        Ok(())
    }

    /// The local size that the work-groups really have, where `given` is the one that the application decided on.
    pub(super) fn running_local_size(
        &self,
        device: &Device,
        global: [usize; 3],
        given: Option<[usize; 3]>,
    ) -> [usize; 3] {
        let footprint = &self.entry().footprint;
        // A size that was tuned for a GPU is replaced, unless the kernel's groups may wait for each other.
        let may_matter = footprint.observes_groups || footprint.synchronises && given.is_some();
        if device.is_shuffled() || may_matter && !given.is_some_and(|it| self.has_needless_shape(device, global, it)) {
            return given.unwrap_or_else(|| self.visible_local_size(device, global));
        }
        self.fastest_local_size(device, global)
    }

    /// For a kernel that cannot tell.
    pub(super) fn fastest_local_size(&self, device: &Device, global: [usize; 3]) -> [usize; 3] {
        let most = self.largest_group().min(MAX_WORK_GROUP_SIZE);
        let spread = (device.compute_units(), self.groups_per_unit(global));
        let local = match global {
            [_, 1, 1] => choose(global, spread, LARGE_GROUP, (most, [most; 3]), Rows::LastMayBeShort),
            _ => choose_block(global, self.lane_dimension(), spread, most),
        };
        if self.entry().footprint.has_loops() {
            share_out(global, local, self.lane_dimension(), spread.0)
        } else {
            local
        }
    }

    /// A closer look takes time, so it is only for a large launch whose groups cannot fill the lanes, and for one with
    /// nested loops whose groups cannot keep the threads busy.
    fn has_needless_shape(&self, device: &Device, global: [usize; 3], local: [usize; 3]) -> bool {
        let footprint = &self.entry().footprint;
        let [work_items, in_a_group] = [global, local].map(|sizes| sizes.iter().product::<usize>());
        let is_too_small = local[0] < SHORT_ROW && work_items >= LARGE_GROUP;
        let is_too_large =
            footprint.loop_depth > 1 && in_a_group > 1 && work_items / in_a_group < device.compute_units();
        (is_too_small || is_too_large) && !footprint.has_barriers && !self.depends_on_groups()
    }

    pub(super) fn visible_local_size(&self, device: &Device, global: [usize; 3]) -> [usize; 3] {
        let limits = (self.max_work_group_size(), self.limits().max_work_item_sizes);
        // A seed is to give the same order on every machine.
        let units = if device.is_shuffled() { SHUFFLED_UNITS } else { device.compute_units() };
        choose(global, (units, self.groups_per_unit(global)), PORTABLE_GROUP, limits, Rows::Equal)
    }

    fn groups_per_unit(&self, global: [usize; 3]) -> usize {
        // In a loop that strides by the global size, a larger group reads longer runs of memory.
        let footprint = &self.entry().footprint;
        if footprint.has_loops() && footprint.asks_global_size && global[1..] == [1, 1] { 2 } else { GROUPS_PER_UNIT }
    }
}

/// Whether a local size must divide the global size in the first dimension, as it always must in the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Rows {
    Equal,
    /// Only for a kernel that cannot tell how its range is cut up.
    LastMayBeShort,
}

/// A local size within the limits on its total and its sides, and at most `preferred` unless rows would then be short.
fn choose(
    global: [usize; 3],
    (units, groups_per_unit): (usize, usize),
    preferred: usize,
    limits: (usize, [usize; 3]),
    rows: Rows,
) -> [usize; 3] {
    let (limit, sides) = limits;
    let items: usize = global.iter().product();
    let even_share = if units == 1 { items } else { items / (units * groups_per_unit) };
    let least = if items >= units * ROW { ROW } else { SHORT_ROW };
    // Sizes that are powers of two recur, and so does the code that is specialised for them.
    let target = even_share.clamp(least, preferred).next_power_of_two().min(limit);

    let longest = target.min(sides[0]);
    let full_rows = (1..=longest / ROW).rev().map(|rows| rows * ROW).find(|&size| global[0].is_multiple_of(size));
    let x = match rows {
        Rows::LastMayBeShort => full_rows.filter(|&x| 2 * x > longest).unwrap_or(longest.min(global[0])),
        Rows::Equal => match full_rows.unwrap_or_else(|| largest_divisor(global[0], longest)) {
            long @ SHORT_ROW.. => long,
            short => (longest + 1..=limit.min(sides[0]).min(global[0]))
                .find(|&x| global[0].is_multiple_of(x))
                .unwrap_or(short),
        },
    };
    let y = largest_divisor(global[1], sides[1].min(target / x));
    [x, y, largest_divisor(global[2], sides[2].min(target / (x * y)))]
}

/// A local size for a range of several dimensions, whose last groups may be short in each. It is long in the dimension
/// that lanes follow, and has a few rows in the others, so that a bundle can span them.
fn choose_block(global: [usize; 3], along: usize, (units, groups_per_unit): (usize, usize), most: usize) -> [usize; 3] {
    let items: usize = global.iter().product();
    let share = if units == 1 { items } else { items / (units * groups_per_unit) };
    let target = 1 << share.next_power_of_two().max(ROW).min(most).ilog2();
    let others = [0, 1, 2].into_iter().filter(|&axis| axis != along);
    let (mut local, mut room) = ([1usize; 3], target);
    let mut grow = |axis: usize, length: usize| {
        let longest = room * local[axis].next_power_of_two();
        local[axis] = length.min(global[axis]).min(longest).max(local[axis]);
        room = longest / local[axis].next_power_of_two();
    };
    grow(along, ROW);
    others.clone().for_each(|axis| grow(axis, BLOCK_ROWS));
    grow(along, LARGE_GROUP);
    // Rows that are whole already leave room for more of them.
    others.for_each(|axis| grow(axis, if global[axis].is_multiple_of(SHORT_ROW) { SHORT_ROW } else { BLOCK_ROWS }));
    local
}

/// Halves a local size until no group is more than one unit's share, since a few work-items with loops may each run for
/// long. The dimension that lanes follow is cut last.
fn share_out(global: [usize; 3], mut local: [usize; 3], along: usize, units: usize) -> [usize; 3] {
    let share = global.iter().product::<usize>().div_ceil(units);
    while local.iter().product::<usize>() > share {
        let axis = (0..3).max_by_key(|&axis| (local[axis] > 1, axis != along, local[axis])).expect("there are three");
        local[axis] = local[axis].div_ceil(2);
    }
    local
}

fn largest_divisor(number: usize, at_most: usize) -> usize {
    (2..=at_most.min(number)).rev().find(|&divisor| number.is_multiple_of(divisor)).unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const LIMITS: (usize, [usize; 3]) = (MAX_WORK_GROUP_SIZE, [MAX_WORK_GROUP_SIZE; 3]);

    #[test]
    fn groups_have_long_rows_and_are_many() {
        let choose = |global| choose(global, (2, GROUPS_PER_UNIT), LARGE_GROUP, LIMITS, Rows::Equal);
        assert_eq!(choose([1 << 24, 1, 1]), [2048, 1, 1]);
        assert_eq!(choose([256, 1, 1]), [64, 1, 1]);
        assert_eq!(choose([32, 1, 1]), [16, 1, 1]);
        assert_eq!(choose([1920, 1080, 1]), [1920, 1, 1]);
        assert_eq!(choose([1009, 1013, 1]), [1009, 1, 1]);
    }

    #[test]
    fn a_prime_size_still_fills_the_lanes_if_the_last_row_may_be_short() {
        let choose = |global| choose(global, (2, GROUPS_PER_UNIT), LARGE_GROUP, LIMITS, Rows::LastMayBeShort);
        assert_eq!(choose([1_000_003, 1, 1]), [2048, 1, 1]);
        assert_eq!(choose([64 * 10_007, 1, 1]), [2048, 1, 1]);
        assert_eq!(choose([257, 1, 1]), [64, 1, 1]);
        assert_eq!(choose([7, 1, 1]), [7, 1, 1]);
        assert_eq!(choose([10_007, 1080, 1]), [2048, 1, 1]);
    }

    #[test]
    fn a_block_is_long_where_its_lanes_lie() {
        let choose = |global, along| choose_block(global, along, (2, GROUPS_PER_UNIT), MAX_WORK_GROUP_SIZE);
        assert_eq!(choose([2048, 2048, 1], 0), [1024, 4, 1]);
        assert_eq!(choose([768, 768, 1], 1), [4, 768, 1]);
        assert_eq!(choose([256, 256, 256], 0), [256, 4, 4]);
        assert_eq!(choose([8, 1 << 16, 1], 0), [8, 16, 1]);
        assert_eq!(choose([10, 10, 1], 0), [10, 4, 1]);
    }

    #[test]
    fn a_few_long_work_items_reach_every_unit() {
        assert_eq!(share_out([2, 1, 1], [2, 1, 1], 0, 2), [1, 1, 1]);
        assert_eq!(share_out([10, 1, 1], [10, 1, 1], 0, 2), [5, 1, 1]);
        assert_eq!(share_out([16, 4, 1], [16, 4, 1], 0, 4), [16, 1, 1]);
        assert_eq!(share_out([3, 1, 1], [3, 1, 1], 0, 64), [1, 1, 1]);
        assert_eq!(share_out([256, 1, 1], [64, 1, 1], 0, 2), [64, 1, 1]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_choice_is_always_a_valid_local_size(
            global in [1..20_000usize, 1..300, 1..9], units in 1..70usize, limit in 1..=MAX_WORK_GROUP_SIZE,
            sides in [1..=MAX_WORK_GROUP_SIZE, 1..=20, 1..=8],
        ) {
            for along in 0..3 {
                let block = choose_block(global, along, (units, GROUPS_PER_UNIT), limit);
                prop_assert!((1..=limit).contains(&block.iter().product()));
            }
            for (rows, first_exact) in [(Rows::Equal, 0), (Rows::LastMayBeShort, 1)] {
                let local = choose(global, (units, GROUPS_PER_UNIT), LARGE_GROUP, (limit, sides), rows);
                prop_assert!(local.iter().zip(sides).all(|(&size, side)| size <= side));
                prop_assert!((1..=limit).contains(&local.iter().product()));
                prop_assert!((first_exact..3).all(|dimension| global[dimension] % local[dimension] == 0));
            }
        }
    }
}
