//! What memory is known to hold at one point, from the loads and stores before it.

use ferrocl_ir::{Args, Function, Op, Value};

use crate::analysis::alias::{Location, Writes};
use crate::analysis::points_to::PointsTo;

/// Older facts are forgotten, which keeps each access constant in time.
const CAPACITY: usize = 48;

#[derive(Clone)]
struct Fact {
    /// The read that would yield `value`.
    op: Op,
    args: Args,
    place: Location,
    value: Value,
    /// The store in this block that made it so, while nothing may have read that.
    unread_store: Option<Value>,
}

#[derive(Clone, Default)]
pub struct KnownMemory(Vec<Fact>);

impl KnownMemory {
    /// A value of the same size that a read would yield.
    pub fn find(&self, function: &Function, read: Value) -> Option<Value> {
        let data = &function.values[read];
        let same = |fact: &&Fact| {
            let ty = function.ty(fact.value);
            fact.args == data.args && fact.op == data.op && ty.lanes == data.ty.lanes && ty.bytes() == data.ty.bytes()
        };
        self.0.iter().rev().find(same).map(|fact| fact.value)
    }

    /// Whether an instruction only stores what is there already.
    pub fn holds(&self, function: &Function, instruction: Value) -> bool {
        let (Op::Store { volatile: false }, &[pointer, value]) = (function.op(instruction), function.args(instruction))
        else {
            return false;
        };
        self.0.iter().any(|fact| fact.value == value && fact.args[..] == [pointer])
    }

    /// An earlier store of the block that an instruction overwrites before anything can have read it.
    pub fn overwritten_by(&self, function: &Function, instruction: Value) -> Option<Value> {
        let (Op::Store { volatile: false }, &[pointer, value]) = (function.op(instruction), function.args(instruction))
        else {
            return None;
        };
        let is_covered =
            |fact: &&Fact| fact.args[0] == pointer && function.ty(fact.value).bytes() <= function.ty(value).bytes();
        self.0.iter().filter(is_covered).find_map(|fact| fact.unread_store)
    }

    /// Moves past an instruction.
    pub fn step(&mut self, function: &Function, instruction: Value, points_to: Option<&PointsTo>) {
        let data = &function.values[instruction];
        if data.op.has_effect() {
            let writes = Writes::of(function, instruction, points_to);
            self.0.retain(|fact| !writes.may_change(fact.place, function));
        }
        let (op, args, value, unread_store) = match data.op {
            Op::Store { volatile: false } => {
                (Op::Load { volatile: false }, &data.args[..1], data.args[1], Some(instruction))
            }
            _ if data.op.is_plain_read() => (data.op.clone(), &data.args[..], instruction, None),
            _ => return self.keep_all_stores(),
        };
        let place = Location::of(function, instruction, points_to);
        if data.op.is_plain_read() {
            let unread = self.0.iter_mut().filter(|fact| fact.unread_store.is_some());
            unread.filter(|fact| fact.place.may_overlap(place, function)).for_each(|fact| fact.unread_store = None);
        }
        if self.0.len() == CAPACITY {
            self.0.remove(0);
        }
        self.0.push(Fact { op, args: args.into(), place, value, unread_store });
    }

    /// Takes every store so far to be needed.
    pub fn keep_all_stores(&mut self) {
        self.0.iter_mut().for_each(|fact| fact.unread_store = None);
    }

    /// Keeps what also holds on another way to the same point.
    pub fn meet(&mut self, other: &Self) {
        let agree = |a: &Fact, b: &Fact| a.value == b.value && a.args == b.args && a.op == b.op;
        self.0.retain(|fact| other.0.iter().any(|another| agree(fact, another)));
    }
}
