//! Races between the work-items of one launch, which run one after another on one thread.
//!
//! Memory is cut into grains, each of which remembers writes, atomic updates and reads. An access races with one of
//! those unless it is the same work-item's, or a barrier or a chain of atomics lies between them. Of each kind it is
//! enough to keep those of two work-items, since at least one of them is not the present one's.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use ferrocl_codegen::check::{Access, Mode, Object, Usage};
use ferrocl_ir::Fences;

use super::Inspection;
use super::bindings::Storage;
use super::faults::{Rival, Visit};
use crate::tools::check::paged::Paged;

/// Who accessed a grain, and when. Time 0 is before the launch.
#[derive(Clone, Copy, Default)]
struct Stamp {
    time: u32,
    /// Its number in the launch, counted group by group.
    work_item: u32,
    site: u32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    Local,
    Global,
}

/// The stamps of a `local` object, or of an allocation that any number of arguments point into.
struct Shadow {
    scope: Scope,
    usage: Usage,
    stamps: Stamps,
}

#[derive(Default)]
struct Stamps {
    writes: Witnesses,
    updates: Witnesses,
    reads: Witnesses,
}

#[derive(Default)]
struct Witnesses {
    /// The latest write, or the earliest read or update that is still unordered.
    chief: Paged<Stamp>,
    /// Another work-item's, which counts when the chief's comes back. Most grains never have one.
    deputy: Paged<Stamp>,
}

impl Witnesses {
    #[inline(always)]
    fn of_others(&self, grain: usize, clock: &Clock) -> Option<Stamp> {
        let chief = self.chief.find(grain)?;
        if clock.is_mine(chief) { self.deputy.find(grain) } else { Some(chief) }
    }

    /// Another work-item's access that nothing orders with the present one.
    #[inline(always)]
    fn unordered(&self, grain: usize, clock: &Clock, scope: Scope) -> Option<Stamp> {
        clock.unordered(self.of_others(grain, clock)?, scope)
    }

    /// Gives the chief, having made the access either that or its deputy.
    #[inline(always)]
    fn add(&mut self, grain: usize, now: Stamp, clock: &Clock, scope: Scope) -> &mut Stamp {
        let chief = self.chief.get_mut(grain);
        *if clock.follows(*chief, scope) { &mut *chief } else { self.deputy.get_mut(grain) } = now;
        chief
    }
}

/// Time moves on at each group, barrier and atomic update.
#[derive(Default)]
struct Clock {
    now: u32,
    work_item: u32,
    first_of_group: u32,
    group_size: u32,
    sub_group_size: u32,
    /// For each scope, the group's own accesses before this time are behind a barrier.
    fenced: [u32; 2],
    /// The same for each sub-group that has had a barrier of its own.
    fenced_in_sub_group: Vec<[u32; 2]>,
    /// For each scope, the time just after the latest atomic update that the work-item has seen there. All that ran
    /// before counts as handed over, which spares locks and scans a false alarm at the price of a few missed races.
    acquired: [u32; 2],
    /// What the whole group had acquired by its latest barrier, and what any of it has by now.
    acquired_by_all: [u32; 2],
    acquired_by_any: [u32; 2],
}

impl Clock {
    fn is_of_group(&self, stamp: Stamp) -> bool {
        stamp.work_item.wrapping_sub(self.first_of_group) < self.group_size
    }

    fn neighbour(&self) -> u32 {
        let local_id = self.work_item.wrapping_sub(self.first_of_group);
        self.first_of_group.wrapping_add((local_id + 1) % self.group_size)
    }

    fn sub_group_of(&self, work_item: u32) -> usize {
        (work_item.wrapping_sub(self.first_of_group) / self.sub_group_size) as usize
    }

    #[inline(never)]
    fn is_fenced_in_sub_group(&self, stamp: Stamp, scope: Scope) -> bool {
        let own = self.sub_group_of(self.work_item);
        self.fenced_in_sub_group.get(own).is_some_and(|fenced| stamp.time < fenced[scope as usize])
            && self.sub_group_of(stamp.work_item) == own
    }

    fn is_mine(&self, stamp: Stamp) -> bool {
        stamp.work_item == self.work_item && stamp.time > 0
    }

    /// Whether an earlier access is certain to happen before the present one on every device.
    #[inline(always)]
    fn follows(&self, stamp: Stamp, scope: Scope) -> bool {
        if stamp.time < self.acquired[Scope::Global as usize] {
            return true;
        }
        if !self.is_of_group(stamp) {
            // Another group had other local memory.
            return scope == Scope::Local;
        }
        self.is_mine(stamp)
            || stamp.time < self.fenced[scope as usize].max(self.acquired[Scope::Local as usize])
            || !self.fenced_in_sub_group.is_empty() && self.is_fenced_in_sub_group(stamp, scope)
    }

    #[inline(always)]
    fn unordered(&self, stamp: Stamp, scope: Scope) -> Option<Stamp> {
        (!self.follows(stamp, scope)).then_some(stamp)
    }

    fn acquire(&mut self, update: Stamp, scope: Scope) {
        for acquired in [&mut self.acquired, &mut self.acquired_by_any] {
            acquired[scope as usize] = acquired[scope as usize].max(update.time + 1);
        }
    }
}

pub(super) struct Races<'a> {
    inspection: &'a Inspection,
    clock: Clock,
    shadows: Vec<Shadow>,
    /// For each object that can be raced on, its shadow and its offset there.
    places: Vec<Option<(usize, usize)>>,
}

impl<'a> Races<'a> {
    pub fn new(inspection: &'a Inspection) -> Self {
        let (mut shadows, mut ledgers, mut places) = (Vec::<Shadow>::new(), HashMap::new(), Vec::new());
        let is_scratch = |object| inspection.code.objects.get(object).is_some_and(|it: &Object| it.is_scratch);
        for (object, binding) in inspection.bindings.objects.iter().enumerate() {
            let (scope, ledger, offset) = match &binding.storage {
                Storage::Local { .. } if !is_scratch(object) => (Scope::Local, None, 0),
                Storage::Variable { .. } => (Scope::Global, None, 0),
                Storage::Buffer { memory, .. } if let Some(ledger) = memory.ledger() => {
                    (Scope::Global, Some(Arc::as_ptr(&ledger)), ledger.offset_of(memory.addresses().start))
                }
                _ => {
                    places.push(None);
                    continue;
                }
            };
            let index = ledger.map_or(shadows.len(), |ledger| *ledgers.entry(ledger).or_insert(shadows.len()));
            if index == shadows.len() {
                shadows.push(Shadow { scope, usage: Usage::NONE, stamps: Stamps::default() });
            }
            shadows[index].usage = shadows[index].usage.and(binding.usage);
            places.push(Some((index, offset)));
        }
        for place in &mut places {
            place.take_if(|&mut (index, _)| !shadows[index].usage.may_be_written);
        }
        Self { inspection, clock: Clock::default(), shadows, places }
    }

    #[inline]
    pub fn watches(&self, object: usize) -> bool {
        self.places[object].is_some()
    }

    pub fn start_group(&mut self, group: u64, work_items: u64) {
        self.tick();
        let (first_of_group, nothing) = (group.wrapping_mul(self.inspection.group_size()) as u32, [1; 2]);
        self.clock = Clock {
            now: self.clock.now,
            group_size: work_items as u32,
            sub_group_size: self.inspection.range.sub_group_size.into(),
            first_of_group,
            acquired_by_all: nothing,
            acquired_by_any: nothing,
            ..Clock::default()
        };
    }

    /// The work-items of a sub-group take their turns at once, and share what they acquire.
    pub fn take_turn(&mut self) {
        self.clock.acquired = self.clock.acquired_by_all;
    }

    /// The work-item has seen the result of an atomic update whose time is not known.
    pub fn acquire_all(&mut self) {
        self.clock.acquire(Stamp { time: self.clock.now, ..Stamp::default() }, Scope::Global);
        self.tick();
    }

    pub fn cross_barrier(&mut self, fences: Fences) {
        self.tick();
        let clock = &mut self.clock;
        clock.acquired_by_all = clock.acquired_by_any;
        fence(&mut clock.fenced, fences, clock.now);
    }

    pub fn cross_sub_group_barrier(&mut self, local_id: u64, fences: Fences) {
        self.tick();
        let Clock { now, sub_group_size, ref mut fenced_in_sub_group, .. } = self.clock;
        let own = local_id as usize / sub_group_size as usize;
        fenced_in_sub_group.resize(fenced_in_sub_group.len().max(own + 1), [0; 2]);
        fence(&mut fenced_in_sub_group[own], fences, now);
    }

    /// When time runs out, all is forgotten and it starts again.
    fn tick(&mut self) {
        self.clock.now += 1;
        if self.clock.now == u32::MAX {
            self.shadows.iter_mut().for_each(|shadow| shadow.stamps = Stamps::default());
            let start = [1; 2];
            self.clock = Clock {
                now: 1,
                fenced: start,
                fenced_in_sub_group: Vec::new(),
                acquired: start,
                acquired_by_all: start,
                acquired_by_any: start,
                ..self.clock
            };
        }
    }

    /// Records an access, and gives an earlier one that it races with. `is_unchanged` says whether a write leaves a
    /// part of its bytes as they are.
    #[inline(always)]
    pub fn access(
        &mut self,
        local_id: u64,
        site: usize,
        Access { mode, is_of_group, .. }: Access,
        object: usize,
        offsets: Range<usize>,
        is_unchanged: impl Fn(Range<usize>) -> bool,
    ) -> Option<Rival> {
        let (index, base) = self.places[object]?;
        let (start, shift) = (base + offsets.start, self.shadows[index].usage.grain.ilog2());
        let mut rival = None;
        self.clock.work_item = self.clock.first_of_group.wrapping_add(local_id as u32);
        // Who copies which element is the device's choice, so it is not the one that a kernel might count on.
        if is_of_group {
            self.clock.work_item = self.clock.neighbour();
        }
        // A grain that is only partly covered may belong to a neighbour.
        for grain in (start + (1 << shift) - 1) >> shift..(base + offsets.end) >> shift {
            let part = (grain << shift) - start..((grain + 1) << shift) - start;
            rival = rival.or(self.access_grain(site, mode, index, grain, || is_unchanged(part)));
        }
        if matches!(mode, Mode::Atomic { .. }) {
            self.tick();
        }
        rival.map(|stamp| self.identify(stamp))
    }

    #[inline(always)]
    fn access_grain(
        &mut self,
        site: usize,
        mode: Mode,
        shadow: usize,
        grain: usize,
        is_unchanged: impl FnOnce() -> bool,
    ) -> Option<Stamp> {
        let (clock, &mut Shadow { scope, ref mut stamps, .. }) = (&mut self.clock, &mut self.shadows[shadow]);
        let Stamps { writes, updates, reads } = stamps;
        let mode_of = |stamp: Stamp| self.inspection.access_at(stamp.site as usize).mode;
        let now = Stamp { time: clock.now, work_item: clock.work_item, site: site as u32 };
        if mode == Mode::Write {
            let chief = writes.chief.get_mut(grain);
            let (write, is_mine) = (*chief, clock.is_mine(*chief));
            *chief = now;
            let open_write = clock.unordered(write, scope);
            let mut rival = if is_mine { clock.unordered(writes.deputy.get(grain), scope) } else { open_write };
            rival = rival.or(updates.unordered(grain, clock, scope)).or(reads.unordered(grain, clock, scope));
            if let Some(write) = open_write {
                *writes.deputy.get_mut(grain) = write;
            }
            // What races with a write that repeats another has been found with that one.
            return rival.filter(|_| !((open_write.is_some() || is_mine) && is_unchanged()));
        }

        let open_write = writes.chief.find(grain).and_then(|write| clock.unordered(write, scope));
        let update = updates.of_others(grain, clock);
        let rival = if mode.writes() {
            updates.add(grain, now, clock, scope).time = now.time;
            reads.unordered(grain, clock, scope).filter(|&read| !is_tolerated(mode, mode_of(read)))
        } else {
            reads.add(grain, now, clock, scope);
            update.filter(|&update| !clock.follows(update, scope) && !is_tolerated(mode_of(update), mode))
        };
        if let Some(update) = update.filter(|&update| mode.acquires() && !clock.is_mine(update)) {
            clock.acquire(update, scope);
        }
        open_write.or(rival)
    }

    #[cold]
    fn identify(&self, stamp: Stamp) -> Rival {
        let (number, size) = (u64::from(stamp.work_item), self.inspection.group_size());
        let work_item = self.inspection.range.group(number / size).global_id(number % size);
        Rival {
            visit: Visit { site: stamp.site as usize, work_item, context: None },
            is_of_group: self.clock.is_of_group(stamp),
        }
    }
}

/// A volatile read stands for an atomic load, and a plain read is how a compare-and-swap loop starts.
fn is_tolerated(update: Mode, read: Mode) -> bool {
    read == Mode::VolatileRead || matches!(update, Mode::Atomic { swaps: true, .. })
}

fn fence(fenced: &mut [u32; 2], fences: Fences, now: u32) {
    for (scope, is_ordered) in [(Scope::Local, fences.local), (Scope::Global, fences.global)] {
        if is_ordered {
            fenced[scope as usize] = now;
        }
    }
}
