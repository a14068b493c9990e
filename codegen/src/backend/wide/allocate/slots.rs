//! Gives a slot to each value that is ever on the stack.
//!
//! An argument shares its parameter's if their lives do not overlap, so that the jump moves nothing. Beyond that, a slot
//! is used again once its last value has ended.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use regalloc2::{Allocation, Function, SpillSlot, VReg};
use rustc_hash::FxHashMap;

use super::lives::Lives;
use super::scan::Outcome;
use super::{Move, Storage};
use crate::backend::wide::program::{GENERAL, MASK, Program, VECTOR};

/// Slots are counted in units of [`Program::SPILL_UNIT`].
pub struct Slots {
    of_values: FxHashMap<VReg, usize>,
    units: usize,
    vector_units: usize,
    scratch: Option<[Allocation; 2]>,
}

/// Values that share a slot.
#[derive(Default)]
struct Web {
    values: Vec<VReg>,
    /// From the first instruction that finds one of them live, to the first that does not.
    spans: BTreeMap<u32, u32>,
}

impl Slots {
    pub fn assign(program: &Program, lives: &Lives, outcome: &Outcome) -> Self {
        let (mut webs, mut numbers) = single_webs(program, lives, outcome);
        let mut jumps = Vec::from_iter(&outcome.jumps);
        jumps.sort_by_key(|jump| Reverse(jump.heat));
        for &Move { from, to } in jumps.into_iter().flat_map(|jump| &jump.moves) {
            if let (Storage::Stack(from), Storage::Stack(to)) = (from, to) {
                merge(&mut webs, [numbers[&from], numbers[&to]], &mut numbers);
            }
        }
        webs.retain(|web| !web.values.is_empty());
        webs.sort_by_key(|web| web.extent().0);

        let (mut of_values, mut units) = (numbers, 0);
        // Vectors come first, for their alignment.
        for class in [VECTOR, GENERAL, MASK] {
            let mut taken = BinaryHeap::<Reverse<(u32, usize)>>::new();
            for web in webs.iter().filter(|web| web.values[0].class() == class) {
                let (start, end) = web.extent();
                let is_one_vacant = taken.peek().is_some_and(|&Reverse((until, _))| until <= start);
                let vacant = is_one_vacant.then(|| taken.pop()).flatten().map(|Reverse((_, slot))| slot);
                let slot = vacant.unwrap_or(units);
                units = units.max(slot + program.spillslot_size(class));
                taken.push(Reverse((end, slot)));
                of_values.extend(web.values.iter().map(|&value| (value, slot)));
            }
        }
        Self { of_values, units, vector_units: program.spillslot_size(VECTOR), scratch: None }
    }

    pub fn units(&self) -> usize {
        self.units
    }

    pub fn locate(&self, place: Storage) -> Allocation {
        match place {
            Storage::Register(register) => Allocation::reg(register),
            Storage::Stack(value) => at_unit(self.of_values[&value]),
        }
    }

    /// Two slots that belong to no value, and that any register fits in.
    pub fn scratch(&mut self) -> [Allocation; 2] {
        *self.scratch.get_or_insert_with(|| {
            let first = self.units.next_multiple_of(self.vector_units);
            self.units = first + 2 * self.vector_units;
            [first, first + self.vector_units].map(at_unit)
        })
    }
}

fn at_unit(unit: usize) -> Allocation {
    Allocation::stack(SpillSlot::new(unit))
}

impl Web {
    fn extent(&self) -> (u32, u32) {
        let ends = self.spans.first_key_value().zip(self.spans.last_key_value());
        ends.map(|((&start, _), (_, &end))| (start, end)).expect("a value is live somewhere")
    }

    fn overlaps(&self, start: u32, end: u32) -> bool {
        self.spans.range(..end).next_back().is_some_and(|(_, &until)| until > start)
    }

    /// Adds a value's life in one block, which is the latest so far.
    fn add_span(&mut self, program: &Program, lives: &Lives, block: usize, start: u32) {
        let (value, data) = (self.values[0], &program.blocks[block]);
        let end = if data.successors.iter().any(|successor| lives.is_live_in(value, successor.index())) {
            data.insts.end as u32
        } else {
            let uses = lives.uses(value);
            uses[uses.partition_point(|it| it.block as usize <= block) - 1].at + 1
        };
        match self.spans.last_entry().filter(|last| *last.get() == start) {
            Some(adjoining) => *adjoining.into_mut() = end,
            None => _ = self.spans.insert(start, end),
        }
    }
}

/// A web for each value that needs a slot, and each value's number among them.
fn single_webs(program: &Program, lives: &Lives, outcome: &Outcome) -> (Vec<Web>, FxHashMap<VReg, usize>) {
    let moves = outcome.moves.iter().map(|(_, it)| it).chain(outcome.jumps.iter().flat_map(|jump| &jump.moves));
    let (mut webs, mut numbers) = (Vec::new(), FxHashMap::default());
    for place in moves.flat_map(|it| [it.from, it.to]) {
        let Storage::Stack(value) = place else { continue };
        numbers.entry(value).or_insert_with(|| {
            let (mut web, definition) = (Web { values: vec![value], spans: BTreeMap::new() }, lives.definition(value));
            web.add_span(program, lives, definition.block as usize, definition.before);
            webs.push(web);
            webs.len() - 1
        });
    }
    for (block, data) in program.blocks.iter().enumerate() {
        for number in lives.live_in(block).iter().filter_map(|value| numbers.get(value)) {
            webs[*number].add_span(program, lives, block, data.insts.start as u32);
        }
    }
    (webs, numbers)
}

/// Empties the smaller web into the larger, if they can share a slot.
fn merge(webs: &mut [Web], mut pair: [usize; 2], numbers: &mut FxHashMap<VReg, usize>) {
    pair.sort_by_key(|&number| webs[number].spans.len());
    let Ok([small, large]) = webs.get_disjoint_mut(pair) else { return };
    if small.spans.iter().any(|(&start, &end)| large.overlaps(start, end)) {
        return;
    }
    let Web { values, spans } = std::mem::take(small);
    numbers.extend(values.iter().map(|&value| (value, pair[1])));
    large.values.extend(values);
    large.spans.extend(spans);
}
