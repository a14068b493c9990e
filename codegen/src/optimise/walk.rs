//! Lets a loop walk through memory with one offset for each pace, so that no address in it costs an instruction.
//!
//! An index that grows by the same amount on each trip could wrap in 32 bits where a 64-bit offset does not. It cannot
//! if every trip accesses its element, since those all lie in one small object: see [`super::addresses`].

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{BinaryOp, Block, Builder, CastOp, Function, Op, Scalar, Type, Value, ValueData};
use rustc_hash::FxHashMap;

use crate::analysis::alias::split_offset;
use crate::analysis::homes;
use crate::analysis::loops::{Loop, Nest};
use crate::edit::loops::canonicalise;

/// How many operations may lie between a counter and an index.
const MOST_DEPTH: u32 = 8;

/// What loops do not change has been hoisted out of them.
pub fn run(function: &mut Function) {
    let nest = canonicalise(function);
    let homes = homes(function, &nest.flow);
    for this in nest.loops.keys().filter(|&this| nest.is_innermost(this)) {
        let (known, offsets) = Default::default();
        let mut walk = Walk { nest: &nest, homes: &homes, this, known, offsets };
        for element in walk.elements_of_every_trip(function) {
            walk.replace(function, element);
        }
    }
}

/// An integer that is `start` on the first trip, and grows by `step`. Both are computed before the loop.
#[derive(Clone, Copy)]
struct Progression {
    start: Value,
    step: Value,
}

struct Walk<'a> {
    nest: &'a Nest,
    homes: &'a SecondaryMap<Value, Block>,
    this: Loop,
    known: FxHashMap<Value, Option<Progression>>,
    /// The bytes gone so far, by step and scale.
    offsets: FxHashMap<(Value, u8), Value>,
}

impl Walk<'_> {
    fn is_invariant(&self, value: Value) -> bool {
        !self.nest.contains(self.this, self.homes[value])
    }

    fn elements_of_every_trip(&self, function: &Function) -> Vec<Value> {
        let (blocks, latch) = (self.nest.loops[self.this].blocks.iter(), self.nest.latch(self.this));
        let blocks = blocks.filter(|&&block| self.nest.dominators.dominates(block, latch));
        let instructions = blocks.flat_map(|&block| &function.blocks[block].instructions);
        let accesses = instructions.filter(|&&value| matches!(function.op(value), Op::Load { .. } | Op::Store { .. }));
        accesses.map(|&access| split_offset(function, function.args(access)[0]).0).collect()
    }

    fn replace(&mut self, function: &mut Function, element: Value) -> Option<()> {
        let (&Op::Element { scale }, &[base, index]) = (function.op(element), function.args(element)) else {
            return None;
        };
        self.is_invariant(base).then_some(())?;
        let builder = &mut Builder::at(function, self.nest.preheader(self.this));
        let Progression { start, step } = self.progression(builder, index, MOST_DEPTH)?;
        let first = builder.emit(Op::Element { scale }, &[base, start], builder.ty(base));
        let offset = self.offset(builder, step, scale);
        let ValueData { op, args, .. } = &mut function.values[element];
        (*op, *args) = (Op::PtrAdd, [first, offset].into_iter().collect());
        Some(())
    }

    fn offset(&mut self, builder: &mut Builder, step: Value, scale: u8) -> Value {
        let (header, latch) = (self.nest.loops[self.this].header, self.nest.latch(self.this));
        *self.offsets.entry((step, scale)).or_insert_with(|| {
            let (zero, step) = (builder.int(Type::I64, 0), builder.resize(step, Scalar::I64, true));
            let bytes = builder.binary_with(BinaryOp::Mul, step, scale.into());
            let offset = builder.function.add_param(header, Type::I64);
            let next = Builder::at(builder.function, latch).binary(BinaryOp::Add, offset, bytes);
            for (from, arg) in [(builder.block, zero), (latch, next)] {
                builder.function.blocks[from].terminator.edges_mut()[0].args.push(arg);
            }
            offset
        })
    }

    fn progression(&mut self, builder: &mut Builder, value: Value, depth: u32) -> Option<Progression> {
        if !self.known.contains_key(&value) && !self.is_invariant(value) {
            let progression = self.derive(builder, value, depth.checked_sub(1)?);
            self.known.insert(value, progression);
        }
        *self.known.get(&value)?
    }

    fn derive(&mut self, builder: &mut Builder, value: Value, depth: u32) -> Option<Progression> {
        use BinaryOp::*;
        let ValueData { op, args, ty, .. } = builder.function.values[value].clone();
        Some(match (op, &args[..]) {
            (Op::Param, _) => self.counter(builder.function, value)?,
            (Op::Cast(CastOp::Truncate), &[x]) => {
                let Progression { start, step } = self.progression(builder, x, depth)?;
                let [start, step] = [start, step].map(|wide| builder.resize(wide, ty.scalar, false));
                Progression { start, step }
            }
            (Op::Binary(op @ (Add | Sub | Mul | Shl)), &[x, y]) => {
                let (x, y) = if matches!(op, Add | Mul) && self.is_invariant(x) { (y, x) } else { (x, y) };
                let fixed = Progression { start: x, step: builder.int(ty, 0) };
                let x = if self.is_invariant(x) { fixed } else { self.progression(builder, x, depth)? };
                let (y, step) = match op {
                    Add | Sub if self.is_invariant(y) => (y, x.step),
                    Mul | Shl if self.is_invariant(y) => (y, builder.binary(op, x.step, y)),
                    Add | Sub => {
                        let y = self.progression(builder, y, depth)?;
                        (y.start, builder.binary(op, x.step, y.step))
                    }
                    _ => return None,
                };
                Progression { start: builder.binary(op, x.start, y), step }
            }
            _ => return None,
        })
    }

    fn counter(&self, function: &Function, param: Value) -> Option<Progression> {
        let params = &function.blocks[self.nest.loops[self.this].header].params;
        let position = params.iter().position(|&other| other == param)?;
        let passed = |from: Block| function.blocks[from].terminator.edges()[0].args[position];
        let (start, next) = (passed(self.nest.preheader(self.this)), passed(self.nest.latch(self.this)));
        let (Op::Binary(BinaryOp::Add), &[x, y]) = (function.op(next), function.args(next)) else { return None };
        let (_, step) = [(x, y), (y, x)].into_iter().find(|&(old, step)| old == param && self.is_invariant(step))?;
        Some(Progression { start, step })
    }
}
