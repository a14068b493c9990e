//! Gives places to the operands of one instruction, which reads all of them before it writes any.

use regalloc2::{Function, Operand, OperandConstraint, OperandKind, OperandPos, PReg, PRegSet, VReg};

use super::Storage;
use super::lives::{of_kind, overwritten_operand};
use super::register_file::Resident;
use super::scan::Scan;

impl Scan<'_> {
    pub fn instruction(&mut self) {
        let (operands, first) = (&self.program.insts[self.at].operands[..], self.places.len());
        debug_assert!(operands.iter().all(|it| (it.kind() == OperandKind::Use) == (it.pos() == OperandPos::Early)));
        let (fixed_reads, fixed_writes) = self.fill_fixed_registers(operands);
        let resident = of_kind(operands, OperandKind::Use).filter_map(|value| self.file.register_of(value));
        let mut locked = resident.fold(fixed_reads, PRegSet::with);

        let overwritten = overwritten_operand(operands);
        for (index, &operand) in operands.iter().enumerate() {
            let place = match operand.constraint() {
                OperandConstraint::FixedReg(register) => Storage::Register(register),
                // These get their registers below.
                _ if operand.kind() == OperandKind::Def || overwritten == Some(index) => Storage::Stack(operand.vreg()),
                _ => self.read(operand, &mut locked),
            };
            self.places.push(place);
        }
        if let Some(index) = overwritten {
            let is_last = self.lives.is_last(self.at, index);
            let register = self.expendable_copy(operands[index].vreg(), is_last, operands[0].vreg(), locked);
            [0, index].into_iter().for_each(|index| self.places[first + index] = Storage::Register(register));
        }

        self.release_dead(operands, OperandKind::Use);
        (fixed_writes & self.file.occupied()).into_iter().for_each(|register| _ = self.file.release(register));
        for (index, operand) in operands.iter().enumerate().filter(|(_, operand)| operand.kind() == OperandKind::Def) {
            let register = match self.places[first + index] {
                Storage::Register(register) => register,
                Storage::Stack(value) => self.take_register(value, PRegSet::empty()),
            };
            self.places[first + index] = Storage::Register(register);
            self.define(operand.vreg(), register);
        }
        self.release_dead(operands, OperandKind::Def);
    }

    pub fn define(&mut self, value: VReg, register: PReg) {
        self.file.put(Resident { value, register, is_stored: false });
        self.statuses[value.vreg()].defined_in = Some(register);
        self.affinities.note(value, register);
    }

    fn release_dead(&mut self, operands: &[Operand], kind: OperandKind) {
        for (index, operand) in operands.iter().enumerate() {
            if operand.kind() == kind
                && self.lives.is_last(self.at, index)
                && let Some(register) = self.file.register_of(operand.vreg())
            {
                self.file.release(register);
            }
        }
    }

    /// Loads an operand if it must be in a register, or if one is free and the block will use it again.
    fn read(&mut self, operand: Operand, locked: &mut PRegSet) -> Storage {
        let value = operand.vreg();
        if let Some(register) = self.file.register_of(value) {
            return Storage::Register(register);
        }
        let register = match operand.constraint() {
            OperandConstraint::Any => {
                let is_used_again = self.next_use(value, self.at + 1).is_some_and(|it| it.block as usize == self.block);
                self.free_register(value, *locked).filter(|_| is_used_again)
            }
            _ => Some(self.take_register(value, *locked)),
        };
        let Some(register) = register else { return Storage::Stack(value) };
        self.copy(Storage::Stack(value), register);
        self.file.put(Resident { value, register, is_stored: true });
        locked.add(register);
        Storage::Register(register)
    }

    /// A register that holds `value` and that `result` may take.
    fn expendable_copy(&mut self, value: VReg, is_last: bool, result: VReg, mut locked: PRegSet) -> PReg {
        let Some(own) = self.file.register_of(value) else {
            let register = self.take_register(result, locked);
            self.copy(Storage::Stack(value), register);
            return register;
        };
        locked.remove(own);
        let other = if is_last { own } else { self.take_register(result, locked) };
        if other == own {
            return own;
        }
        self.copy(Storage::Register(own), other);
        if self.affinities.register_of(result) == Some(own) {
            self.file.relocate(own, other);
            return own;
        }
        other
    }

    /// Puts operands in the registers that the instruction names, and saves what it would destroy. Returns the named
    /// registers that it reads, and those that it writes.
    fn fill_fixed_registers(&mut self, operands: &[Operand]) -> (PRegSet, PRegSet) {
        let fixed = |kind| {
            operands.iter().filter_map(move |operand| match operand.constraint() {
                OperandConstraint::FixedReg(register) if operand.kind() == kind => Some((operand.vreg(), register)),
                _ => None,
            })
        };
        let with = |set: PRegSet, (_, register)| set.with(register);
        let reads = fixed(OperandKind::Use).fold(PRegSet::empty(), with);
        let writes = fixed(OperandKind::Def).fold(self.program.inst_clobbers(regalloc2::Inst::new(self.at)), with);
        let named = reads | writes;
        if named == PRegSet::empty() {
            return (reads, writes);
        }

        let is_elsewhere = |&(value, register): &_| self.file.register_of(value) != Some(register);
        let to_fill = fixed(OperandKind::Use).filter(is_elsewhere).fold(PRegSet::empty(), with);
        for register in named & self.file.occupied() {
            let value = self.file.resident(register).value;
            let ends =
                operands.iter().enumerate().any(|(index, it)| it.vreg() == value && self.lives.is_last(self.at, index));
            if to_fill.contains(register) || writes.contains(register) && !ends {
                self.save(register, named);
            }
        }
        (to_fill & self.file.occupied()).into_iter().for_each(|register| _ = self.file.release(register));
        for (value, register) in fixed(OperandKind::Use).filter(|&(_, register)| to_fill.contains(register)) {
            self.copy(self.file.storage_of(value), register);
        }
        (reads, writes)
    }

    /// Moves a register's value to another, or else stores it.
    fn save(&mut self, register: PReg, excluded: PRegSet) {
        match self.free_register(self.file.resident(register).value, excluded) {
            Some(other) => {
                self.copy(Storage::Register(register), other);
                self.file.relocate(register, other);
            }
            None => self.store(register),
        }
    }
}
