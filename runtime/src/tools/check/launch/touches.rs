//! Gathers what a launch does to each of its buffers, to be compared with what other commands do.

use std::ops::Range;
use std::sync::Arc;

use ferrocl_codegen::check::Mode;

use super::Inspection;
use super::bindings::{Binding, Storage};
use crate::tools::check::commands::{Actor, Footprint, Reach, Use};
use crate::tools::check::paged::Paged;
use crate::tools::check::{Ledger, Touch};

/// Sites beyond this many share their [`Run`]s.
const MAX_RUNS: usize = 256;

pub(super) struct Touches<'a> {
    inspection: &'a Inspection,
    /// One for each object that is a buffer.
    trails: Vec<Option<Trail>>,
    /// By site. Their number is a power of two.
    runs: Vec<Run>,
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

/// A site's latest accesses, which leave no gap and are yet to be added to their trail. Most accesses only lengthen one.
#[derive(Clone, Default)]
struct Run {
    site: usize,
    /// The null object, which has no trail, until the run begins.
    object: usize,
    /// A volatile read has none: it is how a kernel watches, on purpose, what another does.
    how: Option<Use>,
    /// In the object, as are those of the reach.
    offsets: Range<usize>,
    /// From the first byte to the last of this and the site's earlier runs.
    reach: Range<usize>,
}

impl<'a> Touches<'a> {
    pub fn new(inspection: &'a Inspection) -> Self {
        let trail = |binding: &Binding| {
            let Storage::Buffer { ref memory, argument } = binding.storage else { return None };
            let ledger = memory.ledger()?;
            let start = ledger.offset_of(memory.addresses().start);
            Some(Trail { ledger, argument, start, footprint: Footprint::default(), reaches: Paged::default() })
        };
        let runs = vec![Run::default(); inspection.code.sites.len().next_power_of_two().min(MAX_RUNS)];
        Self { inspection, trails: inspection.bindings.objects.iter().map(trail).collect(), runs, converses: false }
    }

    #[inline]
    pub fn watches(&self, object: usize) -> bool {
        self.trails[object].is_some()
    }

    #[inline(always)]
    pub fn add(&mut self, site: usize, object: usize, offsets: Range<usize>) {
        if !self.watches(object) {
            return;
        }
        let index = site & (self.runs.len() - 1);
        let run = &mut self.runs[index];
        if run.site != site || run.object != object {
            self.begin_run(index, site, object, offsets);
        } else if (run.offsets.start..=run.offsets.end).contains(&offsets.start) {
            run.offsets.end = run.offsets.end.max(offsets.end);
        } else {
            self.restart_run(index, offsets);
        }
    }

    #[inline(never)]
    fn begin_run(&mut self, index: usize, site: usize, object: usize, offsets: Range<usize>) {
        let mode = self.inspection.access_at(site).mode;
        let has_atomics = |trail: &Trail| trail.ledger.fine_grain.get().is_some_and(|it| it.has_atomics);
        self.converses |= mode.is_atomic() && self.trails[object].as_ref().is_some_and(has_atomics);
        self.end_run(index);
        let how = (mode != Mode::VolatileRead).then(|| Use::of(mode));
        self.runs[index] = Run { site, object, how, reach: offsets.clone(), offsets };
    }

    /// Adds a run to its footprint, and goes on at other offsets.
    #[inline(never)]
    fn restart_run(&mut self, index: usize, next: Range<usize>) {
        let Run { object, how, offsets, reach, .. } = &mut self.runs[index];
        let ended = std::mem::replace(offsets, next);
        *reach = reach.start.min(ended.start)..reach.end.max(ended.end);
        if let (Some(trail), Some(how)) = (&mut self.trails[*object], *how) {
            trail.footprint.add(how, trail.start + ended.start..trail.start + ended.end);
        }
    }

    /// Adds all that a run knows to its trail.
    fn end_run(&mut self, index: usize) {
        self.restart_run(index, Range::default());
        let Run { site, object, how, reach, .. } = std::mem::take(&mut self.runs[index]);
        if let (Some(trail), Some(_)) = (&mut self.trails[object], how) {
            let (start, end) = (trail.start + reach.start, trail.start + reach.end);
            let known = trail.reaches.get_mut(site).get_or_insert((start, end));
            *known = (known.0.min(start), known.1.max(end));
        }
    }

    pub fn finish(mut self) -> impl Iterator<Item = Touch> {
        (0..self.runs.len()).for_each(|index| self.end_run(index));
        let Self { inspection, trails, converses, .. } = self;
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
