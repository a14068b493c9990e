//! The walk through the blocks, and its choice of the values that leave their registers.

use regalloc2::{MachineEnv, PReg, PRegSet, RegClass, VReg};

use super::affinity::Affinities;
use super::lives::{Lives, Need, Use};
use super::moves::Jump;
use super::register_file::{RegisterFile, Resident};
use super::{Move, Storage};
use crate::backend::wide::program::Program;

/// The idleness of a value that the current loop does not need again.
pub const UNNEEDED: u64 = 1 << 40;
/// A value that costs no store is given up as readily as another that is this many times as far from its next use.
const WITHOUT_STORE: u64 = 3;
/// The same where that use can read it from the stack.
const WITHOUT_LOAD: u64 = 2;
/// About how far into a loop a value has its first use.
const INTO_NEXT_TRIP: usize = 8;
/// The search for a next use passes over at most this many in cold blocks.
const MAX_COLD_USES: usize = 8;

pub struct Outcome {
    /// For all operands, in order.
    pub places: Vec<Storage>,
    /// Each comes before the instruction of that index, after those for it that are earlier in the list.
    pub moves: Vec<(usize, Move)>,
    pub jumps: Vec<Jump>,
}

/// The blocks from a header to the last that jumps back to it.
#[derive(Clone, Copy)]
pub struct Loop {
    pub header: usize,
    pub last: usize,
}

/// Grows with how often a block runs: whether it is not cold, and then its depth in loops.
pub type Heat = (bool, usize);

#[derive(Clone, Copy, Default)]
pub struct Status {
    /// How many of its uses lie behind.
    passed_uses: u32,
    /// The register in which it is defined.
    pub defined_in: Option<PReg>,
    /// It goes to the stack as soon as it is defined, and so is there wherever it is live.
    pub is_always_stored: bool,
    /// It ends as a loop's parameter that has no register.
    pub is_bound_for_stack: bool,
    /// The latest loop header at which it has a register, or 0.
    pub held_at: u32,
}

pub struct Scan<'a> {
    pub program: &'a Program,
    pub lives: &'a Lives,
    machine: &'a MachineEnv,
    pub affinities: Affinities,
    pub file: RegisterFile,
    pub statuses: Vec<Status>,
    /// These have an entry for each block so far.
    pub heats: Vec<Heat>,
    pub entries: Vec<Vec<Resident>>,
    pub exits: Vec<Vec<Resident>>,
    /// Those around the current block, from the outside in.
    loops: Vec<Loop>,
    pub block: usize,
    /// The current instruction.
    pub at: usize,
    pub places: Vec<Storage>,
    moves: Vec<(usize, Move)>,
}

impl<'a> Scan<'a> {
    pub fn new(program: &'a Program, machine: &'a MachineEnv, lives: &'a Lives) -> Self {
        Self {
            program,
            lives,
            machine,
            affinities: Affinities::new(program, lives),
            file: RegisterFile::new(program.register_count),
            statuses: vec![Status::default(); program.register_count],
            heats: Vec::new(),
            entries: Vec::new(),
            exits: Vec::new(),
            loops: Vec::new(),
            block: 0,
            at: 0,
            places: Vec::with_capacity(3 * program.insts.len()),
            moves: Vec::new(),
        }
    }

    pub fn run(mut self) -> Outcome {
        let blocks = &self.program.blocks;
        for (block, data) in blocks.iter().enumerate() {
            while self.loops.pop_if(|this| this.last < block).is_some() {}
            let last = data.predecessors.iter().map(|it| it.index()).max().filter(|&last| last >= block);
            let headed = last.map(|last| Loop { header: block, last });
            self.loops.extend(headed);
            self.heats.push((!data.is_cold, self.loops.len()));

            (self.block, self.at) = (block, data.insts.start);
            self.enter(headed);
            self.entries.push(self.file.residents());
            for at in data.insts.clone() {
                self.at = at;
                self.instruction();
            }
            self.exits.push(self.file.residents());
        }
        // The target of a branch has no other predecessor, and starts as that ends.
        let jumping = (0..blocks.len()).filter(|&block| blocks[block].successors.len() == 1);
        let jumps = jumping.filter_map(|block| self.jump_from(block)).collect();

        let mut moves = Vec::from_iter(self.stores_at_definitions());
        moves.append(&mut self.moves);
        Outcome { places: self.places, moves, jumps }
    }

    fn stores_at_definitions(&self) -> impl Iterator<Item = (usize, Move)> {
        let stored = self.statuses.iter().enumerate().filter(|(_, status)| status.is_always_stored);
        stored.filter_map(|(index, status)| {
            let register = status.defined_in?;
            let value = VReg::new(index, register.class());
            Some((
                self.lives.definition(value).before as usize,
                Move { from: Storage::Register(register), to: Storage::Stack(value) },
            ))
        })
    }

    pub fn registers(&self, class: RegClass) -> PRegSet {
        self.machine.preferred_regs_by_class[class as usize] | self.machine.non_preferred_regs_by_class[class as usize]
    }

    /// Moves a value just before the current instruction.
    pub fn copy(&mut self, from: Storage, to: PReg) {
        self.moves.push((self.at, Move { from, to: Storage::Register(to) }));
    }

    pub fn free_register(&self, value: VReg, excluded: PRegSet) -> Option<PReg> {
        let free = self.registers(value.class()) & (self.file.occupied() | excluded).invert();
        self.affinities.choose(value, free, self.machine.preferred_regs_by_class[value.class() as usize], self.at)
    }

    /// A free register, or else that of the value which will do without it best after the current instruction.
    pub fn take_register(&mut self, value: VReg, excluded: PRegSet) -> PReg {
        self.free_register(value, excluded).unwrap_or_else(|| {
            let candidates = (self.registers(value.class()) & excluded.invert()).into_iter();
            let idlest =
                candidates.max_by_key(|&register| self.idleness(self.file.resident(register).value, self.at + 1));
            let register = idlest.expect("no instruction needs all registers");
            self.store(register);
            self.file.release(register).register
        })
    }

    /// Makes sure that a register's value is on the stack too: from its definition on, unless that runs more often.
    pub fn store(&mut self, register: PReg) {
        let resident @ Resident { value, is_stored, .. } = self.file.resident(register);
        if is_stored || self.statuses[value.vreg()].is_always_stored {
            return;
        }
        if self.heat_of_definition(value) <= self.heats[self.block] {
            self.statuses[value.vreg()].is_always_stored = true;
        } else {
            self.moves.push((self.at, Move { from: Storage::Register(register), to: Storage::Stack(value) }));
        }
        self.file.put(Resident { is_stored: true, ..resident });
    }

    fn heat_of_definition(&self, value: VReg) -> Heat {
        self.heats[self.lives.definition(value).block as usize]
    }

    /// The first use from this instruction on, in the program's order. `from` never decreases.
    pub fn next_use(&mut self, value: VReg, from: usize) -> Option<Use> {
        let (uses, passed) = (self.lives.uses(value), &mut self.statuses[value.vreg()].passed_uses);
        *passed += uses[*passed as usize..].iter().take_while(|it| (it.at as usize) < from).count() as u32;
        let is_cold = |block: usize| self.program.blocks[block].is_cold;
        let mut ahead = uses[*passed as usize..].iter().take(MAX_COLD_USES);
        ahead.find(|it| is_cold(self.block) || !is_cold(it.block as usize)).copied()
    }

    /// How little a value needs a register from this instruction on: its distance from its next use, by what it costs
    /// to be without.
    pub fn idleness(&mut self, value: VReg, from: usize) -> u64 {
        let (next, status) = (self.next_use(value, from), self.statuses[value.vreg()]);
        let around = self.loops.last();
        let end = around.map_or(usize::MAX, |this| self.program.blocks[this.last].insts.end);
        let (distance, need) = match next {
            Some(Use { need: Need::Argument, .. }) if status.is_bound_for_stack => return UNNEEDED,
            Some(Use { at, need, .. }) if (at as usize) < end => (at as usize + 1 - from, need),
            _ if around.is_some_and(|this| status.held_at as usize >= this.header) => {
                (end + INTO_NEXT_TRIP - from, Need::Register)
            }
            _ => return UNNEEDED + u64::from(next.map_or(u32::MAX, |it| it.at)),
        };
        let is_stored = self.file.register_of(value).is_some_and(|register| self.file.resident(register).is_stored);
        let costs_no_store =
            is_stored || status.is_always_stored || self.heat_of_definition(value) < self.heats[self.block];
        let store_factor = if costs_no_store { WITHOUT_STORE } else { 1 };
        distance as u64 * store_factor * if need == Need::Anywhere { WITHOUT_LOAD } else { 1 }
    }
}
