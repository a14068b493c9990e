//! Counts the trips of loops that have barriers, since a group must reach each barrier in the same trip.

use cranelift_entity::EntitySet;
use ferrocl_ir::{BinaryOp, Block, Function, FunctionId, Slot, Type, Value};
use rustc_hash::FxHashMap;

use super::plan::has_barrier;
use super::translate::{PATH_FACTOR, Translator};
use crate::analysis::loops::{Loop, Nest};

pub struct Trips {
    nest: Nest,
    counters: FxHashMap<Loop, Slot>,
}

impl Trips {
    /// Only the source's own loop statements count. Another compiler may have merged a loop with one inside it.
    pub fn new(source: &Function, copy: &mut Function, with_barriers: &EntitySet<FunctionId>) -> Self {
        let nest = Nest::new(source);
        let statements = source.notes.loops.iter().filter_map(|&(header, _)| nest.headed_by(header));
        let waits =
            |&this: &Loop| nest.loops[this].blocks.iter().any(|&block| has_barrier(source, block, with_barriers));
        let counters = statements.filter(waits).map(|this| (this, copy.add_slot(8, 8))).collect();
        Self { nest, counters }
    }

    fn counter_at(&self, header: Block) -> Option<(Loop, Slot)> {
        let this = self.nest.headed_by(header)?;
        Some((this, *self.counters.get(&this)?))
    }
}

impl Translator<'_> {
    /// At the start of one of the source's blocks.
    pub fn count_trip(&mut self) {
        let Some((_, counter)) = self.trips.as_ref().and_then(|trips| trips.counter_at(self.block)) else { return };
        let counter = self.probe.slot_address(counter);
        let before = self.probe.load(Type::I64, counter);
        let count = self.probe.binary_with(BinaryOp::Add, before, 1);
        self.probe.store(counter, count);
    }

    /// At its end, for the loops that it may enter.
    pub fn reset_trips(&mut self) {
        let Some(trips) = &self.trips else { return };
        for edge in self.source.blocks[self.block].terminator.edges() {
            if let Some((_, counter)) =
                trips.counter_at(edge.block).filter(|&(it, _)| !trips.nest.contains(it, self.block))
            {
                let (counter, zero) = (self.probe.slot_address(counter), self.probe.word(0));
                self.probe.store(counter, zero);
            }
        }
    }

    /// A hash of the calls that have led here, and of the trips that their loops are in.
    pub fn path_here(&mut self) -> Value {
        let Some(trips) = &self.trips else { return self.path };
        let counters = trips.nest.around(self.block).filter_map(|this| trips.counters.get(&this));
        counters.fold(self.path, |path, &counter| {
            let counter = self.probe.slot_address(counter);
            let (path, count) =
                (self.probe.binary_with(BinaryOp::Mul, path, PATH_FACTOR), self.probe.load(Type::I64, counter));
            self.probe.binary(BinaryOp::Add, path, count)
        })
    }
}
