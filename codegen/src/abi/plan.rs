//! How a kernel's work-items are put side by side. Every plan gives a race-free kernel the same bits.

use std::fmt;
use std::str::FromStr;

use crate::target::MAX_WIDTH;

/// The work-items of a bundle: `columns` neighbours along `dimension`, in each of `rows` neighbouring rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tile {
    pub dimension: u8,
    pub columns: u16,
    pub rows: u16,
}

impl Tile {
    pub const fn row(dimension: u8, columns: u16) -> Self {
        Self { dimension, columns, rows: 1 }
    }

    pub const fn width(self) -> u16 {
        self.columns * self.rows
    }

    /// The dimension along which the rows follow each other.
    pub const fn row_dimension(self) -> u8 {
        if self.dimension == 0 { 1 } else { 0 }
    }

    /// The tile's size in each dimension.
    pub fn extent(self) -> [u64; 3] {
        let mut extent = [1; 3];
        extent[usize::from(self.dimension)] = self.columns.into();
        extent[usize::from(self.row_dimension())] = self.rows.into();
        extent
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    /// Each work-item has one lane of every vector register, and its own vectors are split into components.
    Lanes,
    /// Each work-item has registers of its own, and their instructions alternate.
    Interleaved,
}

/// A way to run one work-item at a time that pays only with some data, and so is left to a trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Tactic {
    Plain,
    /// Short conditional loads and stores always run, and go to a dummy place where the condition fails.
    Branchless,
}

impl Tactic {
    const ALL: [Self; 2] = [Self::Plain, Self::Branchless];

    fn name(self) -> &'static str {
        match self {
            Self::Plain => "scalar",
            Self::Branchless => "scalar-branchless",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Plan {
    pub tile: Tile,
    pub form: Form,
    /// A bit for each of the first regions between barriers that runs one work-item at a time all the same.
    pub scalar_regions: u64,
    /// It is plain unless the width is 1.
    pub tactic: Tactic,
}

impl Plan {
    /// One work-item at a time, with its own vectors whole and its loops vectorised.
    pub const SCALAR: Self = Self::new(Tile::row(0, 1), Form::Interleaved);

    pub const fn new(tile: Tile, form: Form) -> Self {
        Self { tile, form, scalar_regions: 0, tactic: Tactic::Plain }
    }

    pub const fn scalar(tactic: Tactic) -> Self {
        Self { tactic, ..Self::SCALAR }
    }

    pub const fn width(self) -> u16 {
        self.tile.width()
    }

    /// Whether it is on the way from one plan to another: to more or fewer lanes of a row, or from lanes over one
    /// work-item alone to interleaved ones.
    pub fn lies_between(self, from: Self, to: Self) -> bool {
        if self.width() == 1 {
            return from.form == Form::Lanes && to.form == Form::Interleaved && to.width() > 1;
        }
        let kind = |plan: Self| (plan.form, plan.tile.dimension, plan.tile.rows, plan.scalar_regions);
        [from, to].into_iter().all(|end| end.width() == 1 || kind(end) == kind(self))
            && from.width().min(to.width()) < self.width()
            && self.width() < from.width().max(to.width())
            && to.width() > 1
    }

    pub fn is_scalar_in(self, region: usize) -> bool {
        self.width() == 1 || self.scalar_regions.unbounded_shr(region as u32) & 1 == 1
    }
}

const AXES: [char; 3] = ['x', 'y', 'z'];

/// `scalar` or another tactic, or as in `x16`, `y8*4` and `x2-interleaved`, and then perhaps the scalar regions as in `/0,2`.
impl fmt::Display for Plan {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Tile { dimension, columns, rows } = self.tile;
        if self.width() == 1 {
            return formatter.write_str(self.tactic.name());
        }
        write!(formatter, "{}{columns}", AXES[usize::from(dimension)])?;
        if rows > 1 {
            write!(formatter, "*{rows}")?;
        }
        if self.form == Form::Interleaved {
            formatter.write_str("-interleaved")?;
        }
        let regions = (0..u64::BITS as usize).filter(|&region| self.is_scalar_in(region));
        regions
            .enumerate()
            .try_for_each(|(index, region)| write!(formatter, "{}{region}", if index == 0 { '/' } else { ',' }))
    }
}

#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error(
    "a plan is `scalar`, `scalar-branchless`, or like `x16`, `y8*4` or `x2-interleaved`, with powers of two \
     and at most {MAX_WIDTH} work-items"
)]
pub struct ParsePlanError;

impl FromStr for Plan {
    type Err = ParsePlanError;

    fn from_str(text: &str) -> Result<Self, ParsePlanError> {
        parse(text).ok_or(ParsePlanError)
    }
}

fn parse(text: &str) -> Option<Plan> {
    if let Some(tactic) = Tactic::ALL.into_iter().find(|tactic| tactic.name() == text) {
        return Some(Plan::scalar(tactic));
    }
    let (text, regions) = text.split_once('/').unwrap_or((text, ""));
    let scalar_regions = regions
        .split_terminator(',')
        .try_fold(0, |bits, region| Some(bits | 1u64.checked_shl(region.parse().ok()?)?))?;
    let (text, form) = text.strip_suffix("-interleaved").map_or((text, Form::Lanes), |rest| (rest, Form::Interleaved));
    let (dimension, sizes) =
        AXES.into_iter().zip(0..).find_map(|(axis, index)| Some((index, text.strip_prefix(axis)?)))?;
    let (columns, rows) = sizes.split_once('*').unwrap_or((sizes, "1"));
    let size = |text: &str| text.parse().ok().filter(|&size: &u16| size.is_power_of_two() && size <= MAX_WIDTH);
    let tile = Tile { dimension, columns: size(columns)?, rows: size(rows)? };
    let is_valid = tile.columns > 1 && tile.width() <= MAX_WIDTH && (form == Form::Lanes || tile.rows == 1);
    is_valid.then_some(Plan { scalar_regions, ..Plan::new(tile, form) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plans_of_one_kind_lie_between_each_other() {
        let lies_between = |texts: [&str; 3]| {
            let [one, this, other] = texts.map(|text| text.parse::<Plan>().unwrap());
            this.lies_between(one, other)
        };
        for way in [["x16", "x8", "x4"], ["scalar", "y8", "y16"], ["x8", "scalar", "x2-interleaved"]] {
            assert!(lies_between(way), "{way:?}");
        }
        for way in [
            ["x8", "x16", "x4"],
            ["x2-interleaved", "scalar", "x8"],
            ["x16", "x8", "scalar"],
            ["x8", "scalar", "scalar-branchless"],
            ["scalar", "x8", "y16"],
            ["x4", "x8", "x8*2"],
            ["x16", "x8/1", "x4"],
        ] {
            assert!(!lies_between(way), "{way:?}");
        }
    }

    #[test]
    fn a_plan_is_read_as_it_is_written() {
        for text in ["scalar", "scalar-branchless", "x16", "y8*4", "z2-interleaved", "x64/0,2"] {
            assert_eq!(text.parse::<Plan>().unwrap().to_string(), text);
        }
        for text in ["", "x", "x1", "x3", "w4", "x64*2", "x2*2-interleaved", "x4/64", "x4/a"] {
            assert!(text.parse::<Plan>().is_err(), "{text}");
        }
    }
}
