//! Finds where each slot is accessed, and which slots must stay in memory.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Flow, Function, Op, Slot, Type, Value};

/// A pointer into a slot, at a constant offset if that is known.
#[derive(Clone, Copy)]
pub struct Address {
    pub slot: Slot,
    pub offset: Option<u64>,
}

#[derive(Clone, Default)]
pub struct Usage {
    /// Something other than a plain load or store at a constant offset touches it.
    pub pinned: bool,
    /// The offset and type of each load and store at a constant offset.
    pub accesses: Vec<(u64, Type)>,
    /// The type of an access at a varying offset.
    pub element: Option<Type>,
}

pub struct Slots {
    pub addresses: SecondaryMap<Value, Option<Address>>,
    pub usage: SecondaryMap<Slot, Usage>,
}

/// A `Bool` is only ever in a pass's own variable, where it takes a byte.
pub fn stored_bytes(ty: Type) -> u64 {
    ty.bytes().max(1).into()
}

/// The type that a plain load or store moves.
pub fn accessed_type(function: &Function, instruction: Value) -> Option<Type> {
    match function.op(instruction) {
        Op::Load { volatile: false } => Some(function.ty(instruction)),
        Op::Store { volatile: false } => Some(function.ty(function.args(instruction)[1])),
        _ => None,
    }
}

impl Slots {
    pub fn find(function: &Function, flow: &Flow) -> Self {
        let mut slots = Self { addresses: SecondaryMap::new(), usage: SecondaryMap::new() };
        slots.addresses.resize(function.values.len());
        for &block in &flow.order {
            let data = &function.blocks[block];
            for &instruction in &data.instructions {
                let escaping = &function.args(instruction)[usize::from(slots.follow(function, instruction))..];
                escaping.iter().for_each(|&value| slots.pin(value));
            }
            data.terminator.uses().for_each(|value| slots.pin(value));
        }
        slots
    }

    /// Says whether the instruction's first operand is accounted for.
    fn follow(&mut self, function: &Function, instruction: Value) -> bool {
        let args = function.args(instruction);
        if let Op::SlotAddress(slot) = *function.op(instruction) {
            self.addresses[instruction] = Some(Address { slot, offset: Some(0) });
        }
        let Some(Address { slot, offset }) = args.first().and_then(|&pointer| self.addresses[pointer]) else {
            return false;
        };
        if *function.op(instruction) == Op::PtrAdd {
            let offset = offset.zip(function.as_constant(args[1])).map(|(offset, more)| offset.wrapping_add(more));
            self.addresses[instruction] = Some(Address { slot, offset });
            return true;
        }
        let Some(ty) = accessed_type(function, instruction) else { return false };
        match offset.filter(|offset| offset.saturating_add(stored_bytes(ty)) <= function.slots[slot].bytes) {
            Some(offset) => self.usage[slot].accesses.push((offset, ty)),
            None => (self.usage[slot].pinned, self.usage[slot].element) = (true, Some(ty)),
        }
        true
    }

    fn pin(&mut self, value: Value) {
        if let Some(address) = self.addresses[value] {
            self.usage[address.slot].pinned = true;
        }
    }

    /// Where a pointer points, if that is a fixed place in a slot that need not stay in memory.
    pub fn promotable(&self, pointer: Value) -> Option<(Slot, u64)> {
        let Address { slot, offset } = self.addresses[pointer]?;
        Some((slot, offset.filter(|_| !self.usage[slot].pinned)?))
    }
}
