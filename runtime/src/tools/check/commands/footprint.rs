//! The bytes of one allocation that one command has used, with a bit for each byte and way of using it.

use std::fmt;
use std::ops::Range;

use ferrocl_codegen::check::Mode;

use crate::tools::check::paged::Paged;

const WORD: usize = u64::BITS as usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::tools::check) enum Use {
    Write,
    Atomic,
    Read,
}

impl Use {
    const ALL: [Self; 3] = [Self::Write, Self::Atomic, Self::Read];

    pub fn of(mode: Mode) -> Self {
        match mode {
            Mode::Read | Mode::VolatileRead => Self::Read,
            Mode::Write => Self::Write,
            Mode::Atomic { .. } => Self::Atomic,
        }
    }

    fn conflicts_with(self, other: Self) -> bool {
        self != other || self == Self::Write
    }
}

impl fmt::Display for Use {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Write => "write",
            Self::Atomic => "atomic update",
            Self::Read => "read",
        })
    }
}

#[derive(Default)]
pub(in crate::tools::check) struct Footprint([Paged<u64>; Use::ALL.len()]);

impl Footprint {
    #[inline(always)]
    pub fn add(&mut self, how: Use, Range { mut start, end }: Range<usize>) {
        while start < end {
            let count = (end - start).min(WORD - start % WORD);
            *self.0[how as usize].get_mut(start / WORD) |= u64::MAX >> (WORD - count) << (start % WORD);
            start += count;
        }
    }

    /// The offset of a byte that the two use in conflicting ways, and those ways.
    pub fn conflict(&self, other: &Self) -> Option<(usize, [Use; 2])> {
        let pairs = Use::ALL.into_iter().flat_map(|ours| Use::ALL.map(|theirs| [ours, theirs]));
        let mut conflicting = pairs.filter(|[ours, theirs]| ours.conflicts_with(*theirs));
        conflicting.find_map(|uses @ [ours, theirs]| {
            Some((first_shared_bit(&self.0[ours as usize], &other.0[theirs as usize])?, uses))
        })
    }
}

fn first_shared_bit(ours: &Paged<u64>, theirs: &Paged<u64>) -> Option<usize> {
    ours.iter().find_map(|(index, word)| {
        let shared = word & theirs.get(index);
        (shared != 0).then(|| index * WORD + shared.trailing_zeros() as usize)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn a_write_conflicts_with_a_read_at_their_first_shared_byte(
            ranges in prop::array::uniform2((16_200..16_500usize, 1..200usize)),
        ) {
            let [written, read] = ranges.map(|(start, length)| start..start + length);
            let (mut writer, mut reader) = (Footprint::default(), Footprint::default());
            writer.add(Use::Write, written.clone());
            reader.add(Use::Read, read.clone());
            let shared = written.into_iter().find(|offset| read.contains(offset));
            prop_assert_eq!(writer.conflict(&reader), shared.map(|offset| (offset, [Use::Write, Use::Read])));
            prop_assert_eq!(reader.conflict(&reader), None);
        }
    }
}
