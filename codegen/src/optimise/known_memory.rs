//! What memory is known to hold at one point, from the loads and stores before it.

use std::collections::VecDeque;

use ferrocl_ir::{Function, Op, Value};

use crate::analysis::alias::{Location, Writes};
use crate::analysis::points_to::PointsTo;

/// Older facts are forgotten, which keeps each access constant in time.
const CAPACITY: usize = 48;

#[derive(Clone, Copy)]
struct Fact {
    /// The read that yielded `value`, or the store of it.
    access: Value,
    pointer: Value,
    place: Location,
    value: Value,
    /// The access is a plain load or store, which says nothing but what is at the pointer.
    is_whole: bool,
    /// The access is a store in this block, and nothing may have read it.
    is_unread: bool,
}

#[derive(Clone, Default)]
pub struct KnownMemory(VecDeque<Fact>);

impl KnownMemory {
    /// A value with the bytes that a read would yield. Its type may differ.
    pub fn find(&self, function: &Function, read: Value) -> Option<Value> {
        let data = &function.values[read];
        let same = |fact: &&Fact| {
            let (earlier, ty) = (&function.values[fact.access], function.ty(fact.value));
            let is_same_read = match fact.is_whole {
                true => data.op == Op::Load { volatile: false },
                false => earlier.op == data.op && earlier.args == data.args,
            };
            is_same_read && ty.lanes == data.ty.lanes && ty.bytes() == data.ty.bytes()
        };
        self.at(data.args[0]).find(same).map(|fact| fact.value)
    }

    /// Whether an instruction only stores what is there already.
    pub fn holds(&self, function: &Function, instruction: Value) -> bool {
        plain_store(function, instruction)
            .is_some_and(|(pointer, value)| self.at(pointer).any(|fact| fact.is_whole && fact.value == value))
    }

    /// An earlier store of the block that an instruction overwrites before anything can have read it.
    pub fn overwritten_by(&self, function: &Function, instruction: Value) -> Option<Value> {
        let (pointer, value) = plain_store(function, instruction)?;
        let is_covered = |fact: &&Fact| function.ty(fact.value).bytes() <= function.ty(value).bytes();
        self.at(pointer).filter(|fact| fact.is_unread).find(is_covered).map(|fact| fact.access)
    }

    /// Moves past an instruction.
    pub fn step(&mut self, function: &Function, access: Value, points_to: Option<&PointsTo>) {
        let data = &function.values[access];
        let writes = Writes::of(function, access, points_to);
        if !matches!(writes, Writes::Nothing) {
            self.0.retain(|fact| !writes.may_change(fact.place));
        }
        let (place, value) = match (&data.op, writes) {
            (Op::Store { .. }, Writes::To(place)) => (place, data.args[1]),
            (op, _) if op.is_plain_read() => (Location::of(function, access, points_to), access),
            _ => return self.keep_all_stores(),
        };
        let is_store = value != access;
        if !is_store {
            self.0.iter_mut().for_each(|fact| fact.is_unread = fact.is_unread && !fact.place.may_overlap(place));
        }
        if self.0.len() == CAPACITY {
            self.0.pop_front();
        }
        let is_whole = matches!(data.op, Op::Load { .. } | Op::Store { .. });
        self.0.push_back(Fact { access, pointer: data.args[0], place, value, is_whole, is_unread: is_store });
    }

    /// Takes every store so far to be needed.
    pub fn keep_all_stores(&mut self) {
        self.0.iter_mut().for_each(|fact| fact.is_unread = false);
    }

    /// Keeps what also holds on another way to the same point.
    pub fn meet(&mut self, other: &Self) {
        let agree = |a: &Fact, b: &Fact| a.value == b.value && (a.access == b.access || a.is_whole && b.is_whole);
        self.0.retain(|fact| other.at(fact.pointer).any(|another| agree(fact, another)));
    }

    /// The latest comes first.
    fn at(&self, pointer: Value) -> impl Iterator<Item = &Fact> {
        self.0.iter().rev().filter(move |fact| fact.pointer == pointer)
    }
}

/// Its pointer and its value.
fn plain_store(function: &Function, instruction: Value) -> Option<(Value, Value)> {
    match (function.op(instruction), function.args(instruction)) {
        (Op::Store { volatile: false }, &[pointer, value]) => Some((pointer, value)),
        _ => None,
    }
}
