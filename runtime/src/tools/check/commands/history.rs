//! The latest commands that touched an allocation, and the comparison of a new one with them.

use std::any::Any;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::{Arc, Mutex};

use ferrocl_ir::Span;

use super::order::Position;
use super::{Footprint, Use};
use crate::object::{Effect, Kernel, Region};
use crate::os::lock;
use crate::tools::check::{Finding, Inspection, Kind, Ledger, SourceLocation};

/// How many commands an allocation remembers. Those that race run at about the same time.
const REMEMBERED: usize = 16;

/// What one command did to one allocation.
pub(crate) struct Touch {
    pub(in crate::tools::check) ledger: Arc<Ledger>,
    pub(in crate::tools::check) footprint: Footprint,
    pub(in crate::tools::check) actor: Actor,
    /// The command has used atomics that the host and other commands can see.
    pub(in crate::tools::check) converses: bool,
}

pub(in crate::tools::check) enum Actor {
    /// A command of this name.
    Host(&'static str),
    Kernel(Kernel, Vec<Reach>),
}

/// The first to the last byte that one place in a kernel has accessed. Offsets count from the allocation's start.
pub(in crate::tools::check) struct Reach {
    pub span: Span,
    pub how: Use,
    pub offsets: Range<usize>,
    /// The index of the argument through which it did, if there is one, and where that begins.
    pub argument: Option<(usize, usize)>,
}

impl Touch {
    /// All that a command has done, once it has run.
    pub(super) fn all_of(effect: Effect) -> Vec<Self> {
        let one = |command, region, how| Vec::from_iter(Self::by_host(command, region, how));
        match effect {
            Effect::Copy { source, destination } => {
                let name = match (source.memory().shadow(), destination.memory().shadow()) {
                    (_, None) => "read",
                    (None, _) => "write",
                    _ => "copy",
                };
                one(name, source, Use::Read).into_iter().chain(one(name, destination, Use::Write)).collect()
            }
            Effect::Fill(region) => one("fill", region, Use::Write),
            // These are the copies that a device with memory of its own would make.
            Effect::Map { region, writes } => one("map", region, if writes { Use::Write } else { Use::Read }),
            Effect::Unmap { region, writes: true } => one("unmap", region, Use::Write),
            Effect::Unmap { writes: false, .. } | Effect::Unknown => Vec::new(),
            Effect::Launch(launch) => {
                (launch as &dyn Any).downcast_ref().map(Inspection::take_touches).unwrap_or_default()
            }
        }
    }

    fn by_host(command: &'static str, region: &Region, how: Use) -> Option<Self> {
        let (ledger, mut footprint) = (region.memory().ledger()?, Footprint::default());
        region.rows().for_each(|row| footprint.add(how, ledger.offset_of(row.start)..ledger.offset_of(row.end)));
        Some(Self { ledger, footprint, actor: Actor::Host(command), converses: false })
    }

    /// Enters this in its allocation's history, and gives the races that it has with what is there.
    pub(super) fn record(self, position: &Arc<Position>) -> Vec<Finding> {
        // Who handed what to whom is not known, since the host may have had a part in it.
        if self.converses && self.ledger.fine_grain.get().is_some() {
            return Vec::new();
        }
        let new = Arc::new(Record { position: position.clone(), footprint: self.footprint, actor: self.actor });
        let mut records = lock(&self.ledger.history.0);
        let unordered = Vec::from_iter(records.iter().filter(|old| !position.follows(&old.position)).cloned());
        records.truncate(REMEMBERED - 1);
        records.push_front(new.clone());
        drop(records);
        unordered.iter().filter_map(|old| new.race_with(old)).collect()
    }
}

/// The newest comes first.
#[derive(Default)]
pub(in crate::tools::check) struct History(Mutex<VecDeque<Arc<Record>>>);

struct Record {
    position: Arc<Position>,
    footprint: Footprint,
    actor: Actor,
}

impl Record {
    fn race_with(&self, other: &Self) -> Option<Finding> {
        let (offset, [ours, theirs]) = self.footprint.conflict(&other.footprint)?;
        let mut sides = [self.actor.side(ours, offset), other.actor.side(theirs, offset)];
        // Which of the two ended first is chance, and must not show.
        sides.sort_by_key(|side| (side.place.is_none(), side.how, side.doer.clone()));
        let [first, second] = sides;
        let target = first
            .argument
            .as_ref()
            .map_or("of a memory object".into(), |(name, offset)| format!("at offset {offset} of `{name}`"));
        let offset = first.argument.as_ref().map_or(offset, |&(_, offset)| offset);
        let message = format!(
            "{} {target} by {} races with the {} by {}: no event orders the two",
            first.how, first.doer, second.how, second.doer
        );
        Some(Finding {
            object: first.argument.map(|(name, _)| name),
            offset: Some(offset as i64),
            other: second.place,
            ..Finding::new(Kind::Race, first.place.unwrap_or_default(), message)
        })
    }
}

struct Side {
    how: Use,
    doer: String,
    place: Option<SourceLocation>,
    /// The argument's name, and the offset within it.
    argument: Option<(String, usize)>,
}

impl Actor {
    fn side(&self, how: Use, offset: usize) -> Side {
        match self {
            Self::Host(command) => Side { how, doer: format!("the {command} command"), place: None, argument: None },
            Self::Kernel(kernel, reaches) => {
                let candidates = reaches.iter().filter(|reach| reach.how == how && reach.offsets.contains(&offset));
                let reach = candidates.min_by_key(|reach| reach.offsets.len());
                let argument = |(index, start): (usize, usize)| {
                    (kernel.signature().parameters[index].name.clone(), offset.saturating_sub(start))
                };
                Side {
                    how,
                    doer: format!("kernel `{}`", kernel.name()),
                    place: reach.map(|reach| kernel.place(reach.span, None)),
                    argument: reach.and_then(|reach| reach.argument).map(argument),
                }
            }
        }
    }
}
