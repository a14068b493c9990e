//! Which free register a value gets. A value that ends as a block's parameter, or as an instruction's result, is in one
//! affinity group with that. No move is needed where a group keeps to one register, so others avoid it between two members.

use regalloc2::{OperandKind, PReg, PRegSet, VReg};

use super::lives::{Lives, of_kind, overwritten_operand};
use crate::backend::wide::program::Program;

pub struct Affinities {
    /// These have an entry for each virtual register.
    heads: Vec<u32>,
    /// The instruction that defines the next member in the program's order, or 0.
    next_members: Vec<u32>,
    /// Only a head's entry counts.
    registers: Vec<Option<PReg>>,
    /// For each real register, the instruction at which a group will want it again.
    claims: [u32; PReg::NUM_INDEX],
}

impl Affinities {
    pub fn new(program: &Program, lives: &Lives) -> Self {
        let heads = heads(program, lives);
        let (mut next_members, mut earliest) = (vec![0; heads.len()], vec![0; heads.len()]);
        let mut note = |value: VReg, at: usize| {
            next_members[value.vreg()] = std::mem::replace(&mut earliest[heads[value.vreg()] as usize], at as u32);
        };
        for block in program.blocks.iter().rev() {
            for at in block.insts.clone().rev() {
                of_kind(&program.insts[at].operands, OperandKind::Def).for_each(|value| note(value, at));
            }
            block.params.iter().for_each(|&param| note(param, block.insts.start));
        }
        Self { registers: vec![None; heads.len()], heads, next_members, claims: [0; _] }
    }

    pub fn register_of(&self, value: VReg) -> Option<PReg> {
        self.registers[self.heads[value.vreg()] as usize]
    }

    pub fn choose(&self, value: VReg, free: PRegSet, preferred: PRegSet, at: usize) -> Option<PReg> {
        let claim = |register: &PReg| self.claims[register.index()] as usize;
        let unclaimed = || (free & preferred).into_iter().chain(free).find(|register| claim(register) <= at);
        let own = self.register_of(value).filter(|&register| free.contains(register));
        own.or_else(unclaimed).or_else(|| free.into_iter().max_by_key(claim))
    }

    /// Notes that a value has got a register. The first that a group gets becomes its own.
    pub fn note(&mut self, value: VReg, register: PReg) {
        if self.register_of(value).is_none_or(|own| own == register) {
            self.settle(value, register);
        }
    }

    /// Makes a register that of the value's group from now on.
    pub fn settle(&mut self, value: VReg, register: PReg) {
        self.registers[self.heads[value.vreg()] as usize] = Some(register);
        let claim = &mut self.claims[register.index()];
        *claim = self.next_members[value.vreg()].max(*claim);
    }
}

/// By union and find.
fn heads(program: &Program, lives: &Lives) -> Vec<u32> {
    let mut parents = Vec::from_iter(0..program.register_count as u32);
    let mut join = |one: VReg, other: VReg| {
        let [one, other] = [one, other].map(|value| find(&mut parents, value.vreg() as u32));
        parents[one as usize] = other;
    };
    for (at, inst) in program.insts.iter().enumerate() {
        if let Some(index) = overwritten_operand(&inst.operands).filter(|&index| lives.is_last(at, index)) {
            join(inst.operands[0].vreg(), inst.operands[index].vreg());
        }
    }
    // One value may start several parameters, and only one of them can have its register.
    let mut last_jumps = vec![None; program.register_count];
    for (number, block) in program.blocks.iter().enumerate().filter(|(_, block)| !block.arguments.is_empty()) {
        let target = block.successors[0].index();
        for (&argument, &param) in block.arguments.iter().zip(&program.blocks[target].params) {
            if last_jumps[argument.vreg()].replace(number) != Some(number) && !lives.is_live_in(argument, target) {
                join(argument, param);
            }
        }
    }
    (0..parents.len() as u32).map(|value| find(&mut parents, value)).collect()
}

fn find(parents: &mut [u32], mut value: u32) -> u32 {
    while parents[value as usize] != value {
        parents[value as usize] = parents[parents[value as usize] as usize];
        value = parents[value as usize];
    }
    value
}
