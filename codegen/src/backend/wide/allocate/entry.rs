//! Chooses the values that are in registers where a block starts.
//!
//! Where paths meet, the one that has kept most leads. Its values stay if all paths but the cold ones have them too, or
//! if they are needed shortly, so that a crowded path pays for its own loads. At a loop's header they
//! are those that the loop needs most, and only as many as leave room for what it computes.

use regalloc2::{PReg, PRegSet, RegClass, VReg};
use smallvec::SmallVec;

use super::register_file::Resident;
use super::scan::{Loop, Scan, UNNEEDED};
use crate::backend::wide::program::{CALLEE_SAVED, GENERAL, MASK, VECTOR};

/// A parameter that is no idler than this has a register at its loop's header, however crowded the rest of the loop is.
const MAX_IDLENESS_OF_URGENT_PARAM: u64 = 8;
/// A value that is no idler than this is loaded on the paths that come to a join without it.
const MAX_IDLENESS_TO_RELOAD: u64 = 200;

/// A value that is to be in a register.
struct Wanted {
    value: VReg,
    /// Where the leading predecessor has it, or has the argument for it.
    register: Option<PReg>,
    is_param: bool,
}

impl Scan<'_> {
    pub fn enter(&mut self, headed: Option<Loop>) {
        let (blocks, block) = (&self.program.blocks, self.block);
        let earlier: SmallVec<[usize; 2]> =
            blocks[block].predecessors.iter().map(|it| it.index()).filter(|&it| it < block).collect();
        let all_are_cold = earlier.iter().all(|&it| blocks[it].is_cold);
        let usual: SmallVec<[usize; 2]> =
            earlier.iter().copied().filter(|&it| all_are_cold || !blocks[it].is_cold).collect();
        let survivors =
            |&&from: &&usize| self.exits[from].iter().filter(|it| self.lives.is_live_in(it.value, block)).count();
        let Some(&leader) = (if usual.len() > 1 { usual.iter().max_by_key(survivors) } else { usual.first() }) else {
            return;
        };
        self.file.restore(&self.exits[leader]);

        let wanted = match headed {
            Some(this) => self.wanted_by_loop(this, leader),
            None => self.wanted_at_join(&usual, leader),
        };
        let unstored = earlier.iter().fold(PRegSet::empty(), |set, &it| set | self.shared_with(it, |it| !it.is_stored));
        // A value that the leader has only on the stack is put there on the other paths too.
        let is_stored = |it: &Wanted| !it.is_param && it.register.is_none_or(|register| !unstored.contains(register));
        self.file.restore(&[]);
        let mut homeless = Vec::new();
        for it in &wanted {
            match it.register.filter(|&register| !self.file.occupied().contains(register)) {
                Some(register) => self.admit(it, register, is_stored(it), headed),
                None => homeless.push(it),
            }
        }
        for it in homeless {
            if let Some(register) = self.free_register(it.value, PRegSet::empty()) {
                self.admit(it, register, is_stored(it), headed);
            }
        }
        self.leave_params_on_stack();
    }

    fn admit(
        &mut self,
        &Wanted { value, is_param, .. }: &Wanted,
        register: PReg,
        is_stored: bool,
        headed: Option<Loop>,
    ) {
        if is_param {
            self.define(value, register);
        }
        self.file.put(Resident { value, register, is_stored });
        if let Some(this) = headed {
            self.statuses[value.vreg()].held_at = this.header as u32;
            self.affinities.settle(value, register);
        }
    }

    /// For those that have not got a register.
    fn leave_params_on_stack(&mut self) {
        let data = &self.program.blocks[self.block];
        for (index, param) in data.params.iter().enumerate().filter(|(_, it)| self.file.register_of(**it).is_none()) {
            self.statuses[param.vreg()].is_always_stored = true;
            for latch in data.predecessors.iter().filter(|it| it.index() >= self.block) {
                self.statuses[self.program.blocks[latch.index()].arguments[index].vreg()].is_bound_for_stack = true;
            }
        }
    }

    /// The leader's registers for those values that end another block in a register, and pass the test there.
    fn shared_with(&self, block: usize, test: impl Fn(&Resident) -> bool) -> PRegSet {
        let residents = self.exits[block].iter().filter(|it| test(it));
        residents.filter_map(|it| self.file.register_of(it.value)).fold(PRegSet::empty(), PRegSet::with)
    }

    /// The parameters that are used, each with its index.
    fn params(&self, leader: usize) -> impl Iterator<Item = (usize, Wanted)> {
        let passed = self.program.blocks[self.block].params.iter().zip(&self.program.blocks[leader].arguments);
        let wanted =
            passed.map(|(&value, &from)| Wanted { value, register: self.file.register_of(from), is_param: true });
        wanted.enumerate().filter(|(_, it)| !self.lives.uses(it.value).is_empty())
    }

    fn wanted_at_join(&mut self, usual: &[usize], leader: usize) -> Vec<Wanted> {
        let common = usual.iter().fold(self.file.occupied(), |set, &it| set & self.shared_with(it, |_| true));
        let mut live = self.file.residents();
        live.retain(|it| {
            self.lives.is_live_in(it.value, self.block)
                && (common.contains(it.register) || self.idleness(it.value, self.at) <= MAX_IDLENESS_TO_RELOAD)
        });
        let comes_in_register = |index: usize, from: usize| {
            self.exits[from].iter().any(|it| it.value == self.program.blocks[from].arguments[index])
        };
        let params = self.params(leader).filter(|&(index, _)| usual.iter().any(|&from| comes_in_register(index, from)));
        let kept = live.iter().map(|it| Wanted { value: it.value, register: Some(it.register), is_param: false });
        // Within a loop, a parameter that left its affinity group's register would have to move back on every path.
        let taken = live.iter().map(|it| it.register).fold(PRegSet::empty(), PRegSet::with);
        let (_, depth) = self.heats[self.block];
        let own = |value| self.affinities.register_of(value).filter(|&register| depth > 0 && !taken.contains(register));
        kept.chain(params.map(|(_, it)| Wanted { register: own(it.value).or(it.register), ..it })).collect()
    }

    fn wanted_by_loop(&mut self, this: Loop, leader: usize) -> Vec<Wanted> {
        let invariant = |&value| Wanted { value, register: self.file.register_of(value), is_param: false };
        let live = self.lives.live_in(self.block).iter().map(invariant).chain(self.params(leader).map(|(_, it)| it));
        let live = Vec::from_iter(live);
        let mut ranked = Vec::from_iter(live.into_iter().map(|it| (self.idleness(it.value, self.at), it)));
        let is_out_of_the_way =
            |idleness: u64, it: &Wanted| idleness >= UNNEEDED && it.register.is_none() && !it.is_param;
        ranked.sort_by_key(|(idleness, it)| (is_out_of_the_way(*idleness, it), *idleness));

        let mut quotas = [GENERAL, VECTOR, MASK].map(|class| {
            let of_class = || ranked.iter().filter(|(_, it)| it.value.class() == class);
            let registers = self.registers(class).len() as usize;
            let excess = self.pressure(this, class).saturating_sub(registers);
            let urgent =
                of_class().filter(|(idleness, it)| it.is_param && *idleness <= MAX_IDLENESS_OF_URGENT_PARAM).count();
            of_class().count().saturating_sub(excess).max(urgent).min(registers)
        });
        ranked.retain(|(idleness, it)| {
            let left = &mut quotas[it.value.class() as usize];
            let is_within_quota = *left > 0 && !is_out_of_the_way(*idleness, it);
            *left -= usize::from(is_within_quota);
            is_within_quota
        });
        // A value that stays live has the first right to its register.
        ranked.sort_by_key(|(_, it)| it.is_param);
        ranked.into_iter().map(|(_, it)| it).collect()
    }

    /// The most registers that the loop's usual path would take, with those that its calls destroy.
    fn pressure(&self, this: Loop, class: RegClass) -> usize {
        let destroyed = self.registers(class).len() as usize - if class == GENERAL { CALLEE_SAVED.len() } else { 0 };
        let in_block = |block: usize| {
            self.lives.pressures[block][class as usize] as usize + if self.lives.calls[block] { destroyed } else { 0 }
        };
        (this.header..=this.last).filter(|&block| !self.program.blocks[block].is_cold).map(in_block).max().unwrap_or(0)
    }
}
