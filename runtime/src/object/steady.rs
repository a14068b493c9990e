//! Which of a kernel's `int` arguments have had one value in all its launches.
//!
//! Sizes, strides and radii mostly do. As constants they let loops unroll, divisions become multiplications, and
//! gathers become plain loads.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use crate::os::OnceBox;

/// Each change may cost a compile, so after this many nothing is taken to be steady.
const MAX_CHANGES: u32 = 3;
/// In a kernel of more instructions, a one must be seen twice.
const DEAR_TO_COMPILE: u64 = 2_000;

/// Launches that race may miss each other's changes, which costs only a compile.
#[derive(Default)]
pub(crate) struct SteadyInts {
    first: OnceBox<Vec<u32>>,
    /// A bit for each position.
    changed: AtomicU64,
    changes: AtomicU32,
}

impl SteadyInts {
    /// A bit for each position whose value has changed so far.
    pub fn changed(&self) -> u64 {
        self.changed.load(Relaxed)
    }

    /// Notes a launch's values, each with its position below 64, and gives those that are steady.
    pub fn among<Ints>(&self, ints: Ints, instructions: u64) -> impl Iterator<Item = (usize, u32)> + Clone + use<Ints>
    where
        Ints: Iterator<Item = (usize, u32)> + Clone,
    {
        // Counters start at zero or one, and little is gained by knowing an offset. But one is also the usual stride.
        let least = if instructions > DEAR_TO_COMPILE && self.first.get().is_none() { 2 } else { 1 };
        let first = self.first.get_or_init(|| Box::new(ints.clone().map(|(_, bits)| bits).collect()));
        let differing = ints.clone().zip(first).map(|((position, bits), &first)| u64::from(bits != first) << position);
        let (differing, mut changed) = (differing.sum::<u64>(), self.changed.load(Relaxed));
        if differing & !changed != 0 {
            changed |= if self.changes.fetch_add(1, Relaxed) + 1 < MAX_CHANGES { differing } else { u64::MAX };
            self.changed.fetch_or(changed, Relaxed);
        }
        ints.filter(move |&(position, bits)| bits >= least && changed >> position & 1 == 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn steady_in(launches: &[[u32; 4]], instructions: u64) -> Vec<Vec<usize>> {
        let steady = SteadyInts::default();
        let positions =
            |ints: &[u32; 4]| steady.among(ints.iter().copied().enumerate(), instructions).map(|(it, _)| it).collect();
        launches.iter().map(positions).collect()
    }

    #[test]
    fn an_int_is_steady_until_it_changes_once() {
        assert_eq!(steady_in(&[[7, 1, 0, 3], [7, 2, 0, 3], [7, 1, 0, 3]], 99), [vec![0, 1, 3], vec![0, 3], vec![0, 3]]);
    }

    #[test]
    fn a_large_kernel_is_not_first_compiled_for_what_may_be_a_count_from_one() {
        assert_eq!(steady_in(&[[7, 1, 1, 0], [7, 2, 1, 0]], 9_999), [vec![0], vec![0, 2]]);
    }

    #[test]
    fn ints_that_change_one_after_another_are_all_given_up() {
        let launches = [[1, 1, 1, 1], [2, 1, 1, 1], [3, 1, 1, 1], [3, 2, 1, 1], [3, 2, 2, 1]];
        assert_eq!(Vec::from_iter(steady_in(&launches, 99).iter().map(Vec::len)), [4, 3, 3, 2, 0]);
    }
}
