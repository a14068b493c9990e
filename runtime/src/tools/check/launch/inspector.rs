//! Answers the calls of a rewritten kernel on one thread, and hands each to the check that it concerns.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr;

use ferrocl_codegen::WorkGroup;
use ferrocl_codegen::check::{Access, Extent, Mode, Monitor, SiteKind, State};

use super::barriers::Barriers;
use super::bindings::{Binding, Image, Storage};
use super::copies::Copies;
use super::faults::{Fault, Sighting, Tally, Target, Visit};
use super::host_pages::HostPages;
use super::pending::PendingWrites;
use super::printing::Printing;
use super::races::Races;
use super::stopwatch::{Stopwatch, Verdict};
use super::texels::Landing;
use super::touches::Touches;
use super::{Inspection, texels};
use crate::error::error;
use crate::object::Output;
use crate::os::lock;
use crate::tools::check::ledger::{Mapping, WRITTEN};

/// A fault that has happened this often is reported at once: a skipped read may have left the kernel in an endless
/// loop.
const MAX_COUNTED: u64 = 100_000_000;
/// Going through this many marks takes less time than following one read of a texel.
const MARKS_PER_SAMPLE: u64 = 64;

pub(super) struct Inspector<'a> {
    inspection: &'a Inspection,
    output: &'a Output,
    pub table: Vec<Extent>,
    /// For each object, how the host had it mapped when the launch began.
    mappings: Vec<Option<Mapping>>,
    group: WorkGroup,
    barriers: Barriers,
    copies: Option<Box<Copies>>,
    races: Option<(Races<'a>, Touches<'a>)>,
    pub pending: PendingWrites,
    host_pages: HostPages,
    stopwatch: Stopwatch,
    /// The likely source of the next unwritten value that is used.
    latest_unwritten: Option<(Visit, Target)>,
    tally: Tally,
    /// By site, how often a block has been left by each edge.
    block_counts: Vec<[u64; 2]>,
}

impl<'a> Inspector<'a> {
    pub fn new(inspection: &'a Inspection, output: &'a Output) -> Self {
        let checks = inspection.checker.checks;
        let mapping = |binding: &Binding| {
            let memory = binding.memory().filter(|_| checks.api)?;
            memory.ledger()?.mapping_of(memory.addresses())
        };
        Self {
            inspection,
            output,
            table: Vec::new(),
            mappings: inspection.bindings.objects.iter().map(mapping).collect(),
            group: WorkGroup::default(),
            barriers: Barriers::default(),
            copies: None,
            races: checks.race.then(|| (Races::new(inspection), Touches::new(inspection))),
            pending: PendingWrites::default(),
            host_pages: HostPages::NONE,
            stopwatch: Stopwatch::new(inspection),
            latest_unwritten: None,
            tally: Tally::default(),
            block_counts: Vec::new(),
        }
    }

    /// Whether the code is to call [`Monitor::access`] for an object.
    pub fn watches(&self, object: usize) -> bool {
        let has_races = |(races, touches): &(Races, Touches)| races.watches(object) || touches.watches(object);
        self.mappings[object].is_some() || self.races.as_ref().is_some_and(has_races)
    }

    /// Whether no read through a sampler that allows any coordinates can be at fault, wherever it lands.
    pub fn are_samples_harmless(&self) -> bool {
        let Inspection { bindings, kernel, range, may_have_rivals, .. } = self.inspection;
        let work_items = range.global_size.iter().product::<u64>();
        let is_sampled = |image: &&Image| {
            kernel.signature().parameters[image.argument].access() == Some(ferrocl_ir::Access::ReadOnly)
        };
        let is_settled = |&Image { object, .. }: &Image| {
            let memory = bindings.objects[object].memory().expect("an image has memory");
            let is_worth_a_look = memory.size() as u64 / MARKS_PER_SAMPLE <= work_items;
            let is_written = || is_worth_a_look && memory.ledger().is_some_and(|it| it.is_written(memory.addresses()));
            self.mappings[object].is_none()
                && !self.races.as_ref().is_some_and(|(races, _)| races.watches(object))
                && (self.table[object].marks_mask == 0 || is_written())
        };
        !may_have_rivals && bindings.images.iter().filter(is_sampled).all(is_settled)
    }

    fn visit(&self, state: &State, site: usize) -> Visit {
        Visit { site, work_item: self.group.global_id(state.local_id), context: Some(state.context) }
    }

    pub fn start_group(&mut self, group: u64) {
        self.group = self.inspection.range.group(group);
        self.barriers = Barriers::of_group(self.group.work_items());
        if let Some((races, _)) = &mut self.races {
            races.start_group(group, self.group.work_items());
        }
    }

    pub fn end_group(&mut self) {
        self.cross_barrier();
        if let Some((visit, fault)) = self.copies.take().and_then(|copies| copies.finish(self.group.work_items())) {
            self.note(visit, Fault::Copy(fault));
        }
    }

    /// Every work-item of the group has reached a barrier or returned.
    fn cross_barrier(&mut self) {
        let Some((first, fault)) = self.barriers.cross() else { return };
        if let Some(fault) = fault.filter(|_| self.inspection.checker.checks.barrier) {
            self.note(first, fault);
        }
        if let (Some((races, _)), &SiteKind::Barrier(fences)) = (&mut self.races, self.inspection.kind_of(first.site)) {
            races.cross_barrier(fences);
        }
    }

    /// Whether an access to the host's own memory can be made. Races there are not looked for, but its atomics count.
    fn access_host(&mut self, Access { mode, bytes, alignment, .. }: Access, address: u64) -> bool {
        if let Some((races, touches)) = &mut self.races {
            touches.converses |= mode.is_atomic();
            if mode.acquires() {
                races.acquire_all();
            }
        }
        address.is_multiple_of(alignment.into()) && self.host_pages.allow(address, bytes, mode.writes())
    }

    /// An access that fits a watched object is about to be made.
    #[inline(always)]
    fn observe(&mut self, state: &State, (site, access): (usize, Access), object: usize, offset: u64, stored: usize) {
        let target = Target { object, offset: offset as i64 };
        if let Some(&Mapping { writes, .. }) = self.mappings[object].as_ref()
            && (writes || access.mode.writes())
        {
            self.note(self.visit(state, site), Fault::Mapped { target, for_writing: writes });
        }
        let Some((races, touches)) = &mut self.races else { return };
        let offsets = offset as usize..(offset + access.bytes) as usize;
        touches.add(site, object, offsets.clone());
        if !races.watches(object) {
            return;
        }
        let address = self.table[object].base + offsets.start;
        // SAFETY: the code has found the access to fit its object, and `stored` to hold as many bytes.
        let [old, new] = [address, stored].map(|start| move |index| unsafe { byte_or_zero(start, index) });
        let (has_lanes, pending) = (self.pending.lanes > 1, &mut self.pending);
        if has_lanes {
            pending.advance(site, state.local_id);
        }
        let is_unchanged = |mut part: Range<usize>| {
            part.all(|index| pending.byte_at(address + index).unwrap_or_else(|| old(index)) == new(index))
        };
        let rival = races.access(state.local_id, site, access, object, offsets, is_unchanged);
        if has_lanes && access.mode == Mode::Write {
            pending.add(address, (0..access.bytes as usize).map(new));
        }
        if let Some(rival) = rival {
            self.note(self.visit(state, site), Fault::Race { target, rival });
        }
    }

    /// Follows an access to one texel as one to a buffer. Says whether it reads what has never been written.
    fn access_texel(&mut self, state: &State, site: usize, image: &Image, offset: usize, colour: [u32; 4]) -> bool {
        let (object, bytes) = (image.object, image.layout.format().element_size() as u64);
        let access = Access { bytes, ..self.inspection.access_at(site) };
        let Extent { marks, marks_mask, is_watched, .. } = self.table[object];
        if is_watched != 0 {
            let stored = access.mode.writes().then(|| image.layout.format().encode(colour));
            let address = stored.as_ref().map_or(0, |bytes| bytes.as_ptr().expose_provenance());
            self.observe(state, (site, access), object, offset as u64, address);
        }
        if marks_mask == 0 {
            return false;
        }
        let marks = ptr::with_exposed_provenance_mut::<u8>(marks + offset);
        // SAFETY: the texel is within the image, which has a mark for each byte.
        let is_unwritten = unsafe {
            if access.mode.writes() {
                marks.write_bytes(WRITTEN, access.bytes as usize);
            }
            // An image over a buffer may have only some of a texel's components written, and those be all that is used.
            (0..access.bytes as usize).all(|index| marks.add(index).read() == 0)
        };
        if is_unwritten {
            self.read_unwritten(state, site, object, offset as u64);
        }
        is_unwritten
    }

    /// Devices do not enforce a buffer's flags, and programs count on that. So such an access is made all the same.
    fn breaks_only_flags(&mut self, site: usize, object: usize, offset: i64) -> bool {
        let (Some(memory), Ok(offset)) = (self.inspection.bindings.objects[object].memory(), u64::try_from(offset))
        else {
            return false;
        };
        let Access { mode, bytes, alignment, .. } = self.inspection.access_at(site);
        let fits =
            offset.is_multiple_of(alignment.into()) && offset + bytes.max(alignment.into()) <= memory.size() as u64;
        // The application may have lent pages that really are read-only.
        let address = memory.addresses().start as u64 + offset;
        fits && (memory.allocation().is_some() || self.host_pages.allow(address, bytes, mode.writes()))
    }

    #[cold]
    fn note(&mut self, visit: Visit, fault: Fault) {
        self.inspection.unreported.get_or_init(|| self.inspection.checker.reporter.announce_fault());
        let sighting = Sighting { visit, fault, count: 1 };
        let location = sighting.location(self.inspection);
        let sighting = self.tally.add(location, sighting);
        if sighting.count == MAX_COUNTED {
            self.inspection.report(sighting);
        }
    }

    fn note_unwritten(&mut self, visit: Visit) {
        let source = self.latest_unwritten.filter(|(read, _)| read.work_item == visit.work_item);
        self.note(visit, Fault::Unwritten { source });
    }

    fn stop(&mut self, visit: Visit) {
        let Inspection { kernel, failure, .. } = self.inspection;
        let span = self.inspection.span_of(visit);
        let file = kernel.program.module().files.get(span.file as usize).map_or("", String::as_str);
        let error = error!(OutOfResources, "kernel `{}` ran out of time at {file}:{}", kernel.name(), span.line);
        if failure.set(error).is_ok() {
            self.note(visit, Fault::Timeout);
        }
    }
}

impl Monitor for Inspector<'_> {
    fn begin(&mut self, state: &State, _: usize) {
        self.barriers.begin(state.local_id);
        if let Some((races, _)) = &mut self.races {
            races.take_turn();
        }
    }

    fn arrive(&mut self, state: &State, site: usize, path: u64) {
        self.barriers.arrive(self.visit(state, site), path);
    }

    fn resume(&mut self, state: &State, site: usize) {
        if self.barriers.is_crossed_by(state.local_id) {
            self.cross_barrier();
        }
        self.begin(state, site);
    }

    fn converge(&mut self, state: &State, site: usize) {
        if let (Some((races, _)), &SiteKind::Barrier(fences)) = (&mut self.races, self.inspection.kind_of(site)) {
            races.cross_sub_group_barrier(state.local_id, fences);
        }
    }

    fn locate(&mut self, _: &State, _: usize, origin: u64, address: u64) -> usize {
        self.inspection.bindings.directory.locate(origin, address)
    }

    fn access(&mut self, state: &State, site: usize, object: usize, offset: u64, stored: usize) {
        self.observe(state, (site, self.inspection.access_at(site)), object, offset, stored);
    }

    fn stray(&mut self, state: &State, site: usize, object: usize, offset: i64) -> u64 {
        let binding = &self.inspection.bindings.objects[object];
        let is_let_through = matches!(binding.storage, Storage::System)
            && self.access_host(self.inspection.access_at(site), binding.origin.wrapping_add_signed(offset));
        if !is_let_through && self.inspection.checker.checks.bounds {
            self.note(self.visit(state, site), Fault::Stray(Target { object, offset }));
        }
        (is_let_through || self.breaks_only_flags(site, object, offset)).into()
    }

    fn read_unwritten(&mut self, state: &State, site: usize, object: usize, offset: u64) {
        self.latest_unwritten = Some((self.visit(state, site), Target { object, offset: offset as i64 }));
    }

    fn fault(&mut self, state: &State, site: usize, operand: u64) {
        let visit = self.visit(state, site);
        match *self.inspection.kind_of(site) {
            SiteKind::Member { .. } => self.note(visit, Fault::Member { offset: operand as i64 }),
            SiteKind::Division => self.note(visit, Fault::Division),
            SiteKind::Conversion { bits, is_signed } => {
                self.note(visit, Fault::Conversion { value: f64::from_bits(operand), bits, is_signed });
            }
            _ => self.note_unwritten(visit),
        }
    }

    fn texel(&mut self, state: &State, site: usize, descriptor: usize, sampler: u32, staged: usize) -> u64 {
        // SAFETY: the stage has room for both, and any bits will do where the code has put none.
        let [coordinates, colour] = unsafe { ptr::with_exposed_provenance::<[[u32; 4]; 2]>(staged).read_unaligned() };
        let &SiteKind::Texel(texel) = self.inspection.kind_of(site) else { unreachable!("it is an image's access") };
        let images = &self.inspection.bindings.images;
        // One image may be given twice, to be read and to be written. Either object leads to the same shadows.
        let Some(image) = images.iter().find(|image| image.descriptor == descriptor) else { return 0 };
        match texels::locate(texel, image, coordinates, sampler) {
            Landing::At(offset) => return self.access_texel(state, site, image, offset, colour).into(),
            Landing::Outside(fault) if self.inspection.checker.checks.bounds => {
                self.note(self.visit(state, site), fault)
            }
            Landing::Outside(_) | Landing::Border => {}
        }
        0
    }

    fn start_copy(&mut self, state: &State, site: usize, operands: usize) -> u64 {
        // SAFETY: the code has put that many words there.
        let operands = unsafe { ptr::with_exposed_provenance::<[u64; 5]>(operands).read_unaligned() };
        let visit = self.visit(state, site);
        self.copies.get_or_insert_default().start(state.local_id, visit, operands)
    }

    fn await_copies(&mut self, state: &State, site: usize, count: u64, events: u64, frame: usize) {
        let (visit, count) = (self.visit(state, site), count.cast_signed().max(0) as u64);
        // SAFETY: the code passes its own frame, and waits while the table's objects are read.
        let mut events = unsafe { Printing::new(self.inspection, &self.table, frame) }.words(events, 8 * count);
        // What lies past the list's end is no event.
        events.extend(((events.len() as u64) < count).then_some(0));
        self.copies.get_or_insert_default().wait(state.local_id, visit, &events);
    }

    fn leave_block(&mut self, _: &State, site: usize, edge: u64) {
        self.block_counts.resize(self.inspection.code.sites.len(), [0; 2]);
        self.block_counts[site][edge as usize] += 1;
    }

    fn poll(&mut self, state: &mut State, site: usize) {
        let is_loop = matches!(self.inspection.kind_of(site), SiteKind::Loop);
        match self.stopwatch.poll(self.visit(state, site), is_loop) {
            Verdict::GoOn { fuel } => state.fuel = fuel,
            Verdict::Stop(visit) => {
                if std::mem::replace(&mut state.is_stopped, 1) == 0 {
                    self.stop(visit);
                }
            }
        }
    }

    fn serve(&mut self, _: &State, _: usize, request: u64, first: u64, second: u64, frame: usize) -> i64 {
        // SAFETY: the code passes its own frame, and waits while the table's objects are read.
        unsafe { Printing::new(self.inspection, &self.table, frame) }.serve(self.output, [request, first, second])
    }

    fn print(&mut self, state: &State, site: usize, format: u64, arguments: u64, bytes: u64, frame: usize) -> i32 {
        // SAFETY: the code passes its own frame, and waits while the table's objects are read.
        let printing = unsafe { Printing::new(self.inspection, &self.table, frame) };
        let is_unwritten = self.inspection.checker.checks.uninit && printing.is_unwritten(arguments, bytes);
        let succeeded = printing.print(self.output, format, arguments, bytes);
        if is_unwritten {
            self.note_unwritten(self.visit(state, site));
        }
        if succeeded { 0 } else { -1 }
    }
}

impl Drop for Inspector<'_> {
    fn drop(&mut self) {
        let Inspection { kernel, code, .. } = self.inspection;
        for (site, &counts) in code.sites.iter().zip(&self.block_counts).filter(|(_, counts)| **counts != [0; 2]) {
            if let SiteKind::Block(block) = site.kind {
                kernel.program.count_block(code.function_of(site), block, counts);
            }
        }
        lock(&self.inspection.tally).absorb(std::mem::take(&mut self.tally));
        lock(&self.inspection.touches).extend(self.races.take().into_iter().flat_map(|(_, touches)| touches.finish()));
    }
}

/// One of the bytes at `start`, or zero if that is null.
///
/// # Safety
///
/// There is such a byte.
unsafe fn byte_or_zero(start: usize, index: usize) -> u8 {
    // SAFETY: the caller vouches for it.
    if start == 0 { 0 } else { unsafe { ptr::with_exposed_provenance::<u8>(start + index).read() } }
}
