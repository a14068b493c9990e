//! Gathers what a launch does to each of its buffers, to be compared with what other commands do.

use std::ops::Range;
use std::sync::Arc;

use ferrocl_codegen::check::Mode;

use super::Inspection;
use super::bindings::{Binding, Storage};
use crate::tools::check::commands::{Actor, Footprint, Reach, Use};
use crate::tools::check::paged::Paged;
use crate::tools::check::{Ledger, Touch};

pub(super) struct Touches<'a> {
    inspection: &'a Inspection,
    /// One for each object that is a buffer.
    trails: Vec<Option<Trail>>,
    /// The launch has used atomics that the host and other commands can see.
    pub converses: bool,
}

struct Trail {
    ledger: Arc<Ledger>,
    argument: Option<usize>,
    /// Where the buffer begins in its allocation.
    start: usize,
    footprint: Footprint,
    /// For each site, the offsets in the allocation at which its accesses begin and end.
    reaches: Paged<Option<(usize, usize)>>,
}

impl<'a> Touches<'a> {
    pub fn new(inspection: &'a Inspection) -> Self {
        let trail = |binding: &Binding| {
            let Storage::Buffer { ref memory, argument } = binding.storage else { return None };
            let ledger = memory.ledger()?;
            let start = ledger.offset_of(memory.addresses().start);
            Some(Trail { ledger, argument, start, footprint: Footprint::default(), reaches: Paged::default() })
        };
        Self { inspection, trails: inspection.bindings.objects.iter().map(trail).collect(), converses: false }
    }

    pub fn watches(&self, object: usize) -> bool {
        self.trails[object].is_some()
    }

    #[inline]
    pub fn add(&mut self, site: usize, mode: Mode, object: usize, offsets: Range<usize>) {
        let Some(trail) = &mut self.trails[object] else { return };
        self.converses |= mode.is_atomic() && trail.ledger.fine_grain.get().is_some_and(|it| it.has_atomics);
        // A volatile read is how a kernel watches, on purpose, what another does.
        if mode == Mode::VolatileRead {
            return;
        }
        let (start, end) = (trail.start + offsets.start, trail.start + offsets.end);
        trail.footprint.add(Use::of(mode), start..end);
        let reach = trail.reaches.get_mut(site).get_or_insert((start, end));
        *reach = (reach.0.min(start), reach.1.max(end));
    }

    pub fn finish(self) -> impl Iterator<Item = Touch> {
        let Self { inspection, trails, converses } = self;
        let touched = trails.into_iter().flatten().filter(|trail| trail.reaches.iter().next().is_some());
        touched.map(move |Trail { ledger, argument, start, footprint, reaches }| {
            let reach = |(site, reach): (usize, Option<(usize, usize)>)| {
                let offsets = reach.map(|(first, end)| first..end)?;
                let (span, how) = (inspection.code.sites[site].span, Use::of(inspection.access_at(site).mode));
                Some(Reach { span, how, offsets, argument: argument.map(|index| (index, start)) })
            };
            let actor = Actor::Kernel(inspection.kernel.clone(), reaches.iter().filter_map(reach).collect());
            Touch { ledger, footprint, actor, converses }
        })
    }
}
