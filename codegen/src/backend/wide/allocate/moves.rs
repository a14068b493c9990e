//! The moves with which a jump leaves values where its target expects them.

use regalloc2::{Allocation, PReg, PRegSet, RegClass};
use rustc_hash::FxHashMap;

use super::scan::{Heat, Scan};
use super::slots::Slots;
use super::{Move, Storage};
use crate::backend::wide::program::{GENERAL, MASK, VECTOR};

pub struct Jump {
    pub at: usize,
    pub heat: Heat,
    /// They are to happen as if at once.
    pub moves: Vec<Move>,
    /// For each class, a register that holds nothing of use before or after.
    spares: [Option<PReg>; 3],
}

impl Scan<'_> {
    /// Also stores what the target expects on the stack. Gives nothing if no move is left.
    pub fn jump_from(&mut self, block: usize) -> Option<Jump> {
        let data = &self.program.blocks[block];
        let target = data.successors[0].index();
        (self.block, self.at) = (block, data.insts.end - 1);
        self.file.restore(&self.exits[block]);

        let (mut moves, mut needs_no_store, mut busy) = (Vec::new(), PRegSet::empty(), self.file.occupied());
        for resident in &self.entries[target] {
            busy.add(resident.register);
            if self.lives.definition(resident.value).block as usize != target {
                moves.push(Move {
                    from: self.file.storage_of(resident.value),
                    to: Storage::Register(resident.register),
                });
                let register = self.file.register_of(resident.value).filter(|_| !resident.is_stored);
                needs_no_store = register.into_iter().fold(needs_no_store, PRegSet::with);
            }
        }
        for register in self.file.occupied() & needs_no_store.invert() {
            if self.lives.is_live_in(self.file.resident(register).value, target) {
                self.store(register);
            }
        }
        let passed = self.program.blocks[target].params.iter().zip(&data.arguments);
        for (&param, &argument) in passed.filter(|(param, _)| !self.lives.uses(**param).is_empty()) {
            let to = self.statuses[param.vreg()].defined_in.map_or(Storage::Stack(param), Storage::Register);
            moves.push(Move { from: self.file.storage_of(argument), to });
        }

        moves.retain(|it| it.from != it.to);
        let spares = [GENERAL, VECTOR, MASK].map(|class| (self.registers(class) & busy.invert()).into_iter().next());
        (!moves.is_empty()).then_some(Jump { at: self.at, heat: self.heats[block], moves, spares })
    }
}

/// A jump's moves one after another, as sources and destinations, with none from the stack to the stack.
pub fn in_sequence(jump: &Jump, slots: &mut Slots) -> Vec<(Allocation, Allocation)> {
    let mut sequence = Sequence { spares: jump.spares, slots, steps: Vec::new() };
    let located = |it: &Move| (class_of(it.to), sequence.slots.locate(it.from), sequence.slots.locate(it.to));
    let moves = Vec::from_iter(jump.moves.iter().map(located).filter(|(_, from, to)| from != to));
    let mut sources = FxHashMap::from_iter(moves.iter().map(|&(_, from, to)| (to, from)));
    let mut readers = FxHashMap::<Allocation, u32>::default();
    moves.iter().for_each(|&(_, from, _)| *readers.entry(from).or_default() += 1);

    for &(class, _, mut to) in &moves {
        while readers.get(&to).is_none_or(|&count| count == 0)
            && let Some(from) = sources.remove(&to)
        {
            sequence.copy(class, from, to);
            readers.entry(from).and_modify(|count| *count -= 1);
            to = from;
        }
    }
    // Only cycles are left.
    for &(class, _, start) in &moves {
        let mut cycle = vec![start];
        while let Some(from) = cycle.last().and_then(|to| sources.remove(to)) {
            cycle.push(from);
        }
        if let [cycle @ .., _] = &cycle[..]
            && !cycle.is_empty()
        {
            sequence.rotate(class, cycle);
        }
    }
    sequence.steps
}

fn class_of(place: Storage) -> RegClass {
    match place {
        Storage::Register(register) => register.class(),
        Storage::Stack(value) => value.class(),
    }
}

struct Sequence<'a> {
    spares: [Option<PReg>; 3],
    slots: &'a mut Slots,
    steps: Vec<(Allocation, Allocation)>,
}

impl Sequence<'_> {
    fn copy(&mut self, class: RegClass, from: Allocation, to: Allocation) {
        if from.is_reg() || to.is_reg() {
            return self.steps.push((from, to));
        }
        match self.spares[class as usize].map(Allocation::reg) {
            Some(spare) => self.steps.extend([(from, spare), (spare, to)]),
            None => {
                // Every class has a register of this number.
                let (borrowed, [_, refuge]) = (Allocation::reg(PReg::new(1, class)), self.slots.scratch());
                self.steps.extend([(borrowed, refuge), (from, borrowed), (borrowed, to), (refuge, borrowed)]);
            }
        }
    }

    /// Each place gets what the next one holds, and the last what the first does.
    fn rotate(&mut self, class: RegClass, cycle: &[Allocation]) {
        let spare = self.spares[class as usize].filter(|_| cycle.iter().all(|place| place.is_reg()));
        let aside = spare.map_or_else(|| self.slots.scratch()[0], Allocation::reg);
        self.copy(class, cycle[0], aside);
        cycle.windows(2).for_each(|pair| self.copy(class, pair[1], pair[0]));
        self.copy(class, aside, cycle[cycle.len() - 1]);
    }
}
