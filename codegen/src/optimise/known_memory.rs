//! What memory is known to hold at one point, from the loads and stores just before it.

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

    /// Moves past an instruction.
    pub fn step(&mut self, function: &Function, instruction: Value, points_to: Option<&PointsTo>) {
        let data = &function.values[instruction];
        if data.op.has_effect() {
            let writes = Writes::of(function, instruction, points_to);
            self.0.retain(|fact| !writes.may_change(fact.place, function));
        }
        let (op, args, value) = match data.op {
            Op::Store { volatile: false } => (Op::Load { volatile: false }, &data.args[..1], data.args[1]),
            _ if data.op.is_plain_read() => (data.op.clone(), &data.args[..], instruction),
            _ => return,
        };
        if self.0.len() == CAPACITY {
            self.0.remove(0);
        }
        self.0.push(Fact { op, args: args.into(), place: Location::of(function, instruction, points_to), value });
    }
}
