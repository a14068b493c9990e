//! A launch of one dimension, run as the rows that its kernel cuts it into.
//!
//! The reshaped range has the rows' length as its first size, and their number as its second. Its offset in the third
//! dimension, which the kernel never asks for, holds how many work-items the launch really has.

use super::{Argument, Footprint, NdRange, SMALL_RANGE, little_endian};

/// A smaller launch is not worth the look for its rows.
const MIN_WORK_ITEMS: u64 = 128;
const MIN_ROWS: u64 = 8;
const MIN_LENGTH: u64 = 4;
/// A length that changes may have to run on code that was made for long rows.
const MIN_CHANGING_LENGTH: u64 = 12;
pub const MAX_ROW_LENGTH: u64 = 1 << 20;

/// A number that a kernel divides its id by, or compares it with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Length {
    Constant(u64),
    /// The position of an `int` or a `long`.
    Argument(usize),
}

/// How a kernel cuts its id.
#[derive(Debug, Default)]
pub struct Cuts {
    /// Those that rows may have, the best first.
    pub lengths: Vec<Length>,
    /// The bound of the kernel's grid-stride loop, if it has one. The launch must leave it no second trip.
    pub bound: Option<Length>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reshape {
    pub(crate) length: Length,
    pub(crate) bound: Option<Length>,
    /// The rows hold no more work-items than the launch.
    pub(crate) is_exact: bool,
}

impl Reshape {
    /// Takes the first of the kernel's lengths that will do. Also gives the new range, in groups of one.
    /// `changing` has a bit for each argument that has differed between launches.
    pub fn of<'a>(
        footprint: &Footprint,
        flat: &NdRange,
        arguments: &[Argument],
        changing: u64,
        cuts: impl FnOnce() -> &'a Cuts,
    ) -> Option<(Self, NdRange)> {
        let ([work_items @ MIN_WORK_ITEMS..SMALL_RANGE, 1, 1], [0, 0, 0]) = (flat.global_size, flat.global_offset)
        else {
            return None;
        };
        let &Cuts { ref lengths, bound } = cuts();
        bound.is_none_or(|bound| bound.given(arguments).is_some_and(|it| it <= work_items)).then_some(())?;
        let keeps_a_loop = footprint.loop_depth > bound.is_some().into();
        // What gathers cost in a loop outweighs idle lanes.
        let will_do = |&(length, columns): &(Length, u64)| {
            let changes = matches!(length, Length::Argument(at) if changing.unbounded_shr(at as u32) & 1 == 1);
            let least = if changes { MIN_CHANGING_LENGTH } else { MIN_LENGTH };
            (least..=MAX_ROW_LENGTH.min(work_items / MIN_ROWS)).contains(&columns)
                && (keeps_a_loop || fills_lanes(columns))
        };
        let mut measured = lengths.iter().filter_map(|&length| Some((length, length.given(arguments)?)));
        let (length, columns) = measured.find(will_do)?;
        // A bundle spans several rows, and more of them where they are short.
        let rows = work_items.div_ceil(columns).next_multiple_of(if columns <= 8 { 16 } else { 4 });
        let (global_offset, global_size) = ([0, 0, work_items], [columns, rows, 1]);
        let range = NdRange { work_dim: 2, global_offset, global_size, local_size: [1; 3], ..*flat };
        Some((Self { length, bound, is_exact: columns * rows == work_items }, range))
    }
}

/// Whether three in four lanes of a row's bundles have work.
fn fills_lanes(columns: u64) -> bool {
    4 * columns >= 3 * columns.next_multiple_of(columns.next_power_of_two().min(16))
}

impl Length {
    /// How many rows of this length make one of the other, if that is sure to be a whole number.
    pub(crate) fn rows_in(self, other: Self) -> Option<u64> {
        match (self, other) {
            (Self::Constant(length), Self::Constant(other)) => other.is_multiple_of(length).then(|| other / length),
            _ => (self == other).then_some(1),
        }
    }

    fn given(self, arguments: &[Argument]) -> Option<u64> {
        match self {
            Self::Constant(length) => Some(length),
            Self::Argument(position) if let Argument::Bytes(bytes) = arguments[position] => Some(little_endian(bytes)),
            Self::Argument(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(lengths: &[u64], work_items: u64, offset: u64) -> Option<([u64; 3], bool)> {
        let (global_offset, global_size) = ([offset, 0, 0], [work_items, 1, 1]);
        let flat = NdRange { work_dim: 1, global_offset, global_size, local_size: [1; 3], sub_group_size: 16 };
        let cuts = Cuts { lengths: lengths.iter().copied().map(Length::Constant).collect(), bound: None };
        Reshape::of(&Footprint::default(), &flat, &[], 0, || &cuts)
            .map(|(reshape, range)| (range.global_size, reshape.is_exact))
    }

    #[test]
    fn the_first_rows_that_fill_the_lanes_are_taken_and_rounded_up() {
        assert_eq!(rows(&[3, 14, 196], 196 * 64, 0), Some(([14, 896, 1], true)));
        assert_eq!(rows(&[17, 300], 90_112, 0), Some(([300, 304, 1], false)));
    }

    #[test]
    fn short_rows_stay_flat_once_their_length_has_changed() {
        let (global_offset, global_size) = ([0; 3], [4096, 1, 1]);
        let flat = NdRange { work_dim: 1, global_offset, global_size, local_size: [1; 3], sub_group_size: 16 };
        let cuts = Cuts { lengths: vec![Length::Argument(0)], bound: None };
        let is_reshaped = |(length, changing): (u8, u64)| {
            Reshape::of(&Footprint::default(), &flat, &[Argument::Bytes(&[length])], changing, || &cuts).is_some()
        };
        assert_eq!([(8, 0), (8, 2), (8, 1), (16, 1)].map(is_reshaped), [true, true, false, true]);
    }

    #[test]
    fn few_rows_an_offset_and_a_huge_range_stay_flat() {
        assert_eq!([rows(&[64], 448, 0), rows(&[64], 4096, 64), rows(&[64], 1 << 30, 0)], [None; 3]);
        assert_eq!(rows(&[0, u64::MAX], 4096, 0), None);
    }
}
