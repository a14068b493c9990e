//! Faults as they are counted while a kernel runs.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use ferrocl_ir::Span;

use super::Inspection;
use crate::tools::check::Kind;

/// A work-item at a site.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub site: usize,
    pub work_item: [u64; 3],
    /// The chain of calls, which is not kept for the earlier side of a race.
    pub context: Option<u32>,
}

/// Where an access goes.
#[derive(Clone, Copy)]
pub(super) struct Target {
    pub object: usize,
    pub offset: i64,
}

/// The earlier side of a race.
#[derive(Clone, Copy)]
pub(super) struct Rival {
    pub visit: Visit,
    pub is_of_group: bool,
}

/// What is wrong with an asynchronous copy or a wait. A visit is that of the work-item which came first.
#[derive(Clone, Copy)]
pub(super) enum CopyFault {
    UnlikeCopy(Visit),
    UnlikeWait(Visit),
    Partial { reached: u64, expected: u64 },
    NotAwaited,
    NoEvent,
}

#[derive(Clone, Copy)]
pub(super) enum Fault {
    Stray(Target),
    Member { offset: i64 },
    Texel { argument: usize, writes: bool, coordinates: [f64; 3], extent: [usize; 3], dimensions: usize },
    Race { target: Target, rival: Rival },
    Barrier { arrived: u64, expected: u64, elsewhere: Option<Visit> },
    Copy(CopyFault),
    Unwritten { source: Option<(Visit, Target)> },
    Division,
    Conversion { value: f64, bits: u32, is_signed: bool },
    Mapped { target: Target, for_writing: bool },
    Timeout,
}

impl Fault {
    pub fn kind(&self) -> Kind {
        match self {
            Self::Stray(_) | Self::Member { .. } | Self::Texel { .. } => Kind::Bounds,
            Self::Race { .. } => Kind::Race,
            Self::Barrier { .. } | Self::Copy(_) => Kind::Barrier,
            Self::Unwritten { .. } => Kind::Uninit,
            Self::Division | Self::Conversion { .. } => Kind::Arith,
            Self::Mapped { .. } => Kind::Api,
            Self::Timeout => Kind::Timeout,
        }
    }
}

/// What makes faults one finding: a kind and a place, or for a race two lines in either order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Location([[u32; 3]; 2], Kind);

/// The first of `count` faults at a location.
pub(super) struct Sighting {
    pub visit: Visit,
    pub fault: Fault,
    pub count: u64,
}

#[derive(Default)]
pub(super) struct Tally(BTreeMap<Location, Sighting>);

impl Tally {
    pub fn add(&mut self, location: Location, sighting: Sighting) -> &Sighting {
        match self.0.entry(location) {
            Entry::Vacant(entry) => entry.insert(sighting),
            Entry::Occupied(entry) => {
                let (known, order) = (entry.into_mut(), |[x, y, z]: [u64; 3]| [z, y, x]);
                known.count += sighting.count;
                // The example must not depend on how the groups were shared out among threads.
                if order(sighting.visit.work_item) < order(known.visit.work_item) {
                    *known = Sighting { count: known.count, ..sighting };
                }
                known
            }
        }
    }

    pub fn absorb(&mut self, other: Self) {
        other.0.into_iter().for_each(|(location, sighting)| _ = self.add(location, sighting));
    }

    /// In the order of the source.
    pub fn iter(&self) -> impl Iterator<Item = &Sighting> {
        self.0.values()
    }
}

impl Sighting {
    pub fn location(&self, inspection: &Inspection) -> Location {
        let Span { file, line, column } = inspection.span_of(self.visit);
        let places = match self.fault {
            Fault::Race { rival, .. } => {
                let other = inspection.span_of(rival.visit);
                let (ours, theirs) = ([file, line, 0], [other.file, other.line, 0]);
                [ours.min(theirs), ours.max(theirs)]
            }
            _ => [[file, line, column]; 2],
        };
        Location(places, self.fault.kind())
    }
}
