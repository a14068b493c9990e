//! What the registers hold at one point of a program. A live value that is in none of them is on the stack.

use regalloc2::{PReg, PRegSet, VReg};

use super::Storage;

#[derive(Clone, Copy)]
pub struct Resident {
    pub value: VReg,
    pub register: PReg,
    /// It is on the stack too.
    pub is_stored: bool,
}

pub struct RegisterFile {
    holders: [VReg; PReg::NUM_INDEX],
    occupied: PRegSet,
    stored: PRegSet,
    /// For each virtual register.
    registers: Vec<Option<PReg>>,
}

impl RegisterFile {
    pub fn new(values: usize) -> Self {
        let (occupied, stored) = (PRegSet::empty(), PRegSet::empty());
        Self { holders: [VReg::invalid(); _], occupied, stored, registers: vec![None; values] }
    }

    pub fn occupied(&self) -> PRegSet {
        self.occupied
    }

    pub fn register_of(&self, value: VReg) -> Option<PReg> {
        self.registers[value.vreg()]
    }

    pub fn storage_of(&self, value: VReg) -> Storage {
        self.register_of(value).map_or(Storage::Stack(value), Storage::Register)
    }

    /// The register must be occupied.
    pub fn resident(&self, register: PReg) -> Resident {
        Resident { value: self.holders[register.index()], register, is_stored: self.stored.contains(register) }
    }

    pub fn residents(&self) -> Vec<Resident> {
        self.occupied.into_iter().map(|register| self.resident(register)).collect()
    }

    pub fn put(&mut self, Resident { value, register, is_stored }: Resident) {
        (self.holders[register.index()], self.registers[value.vreg()]) = (value, Some(register));
        self.occupied.add(register);
        if is_stored { self.stored.add(register) } else { self.stored.remove(register) }
    }

    /// The register must be occupied.
    pub fn release(&mut self, register: PReg) -> Resident {
        let resident = self.resident(register);
        self.registers[resident.value.vreg()] = None;
        self.occupied.remove(register);
        resident
    }

    pub fn relocate(&mut self, from: PReg, to: PReg) {
        let resident = self.release(from);
        self.put(Resident { register: to, ..resident });
    }

    pub fn restore(&mut self, residents: &[Resident]) {
        self.occupied.into_iter().for_each(|register| _ = self.release(register));
        residents.iter().for_each(|&resident| self.put(resident));
    }
}
