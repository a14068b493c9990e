//! Lets an innermost loop step through memory with one offset for each stride, so that no address costs an instruction.
//!
//! It needs narrowed addresses, with what the loop does not change hoisted. An index that grows by the same amount on
//! each trip could wrap in 32 bits where a 64-bit offset does not. It cannot if every trip accesses its element, since
//! those all lie in one small object.
//!
//! An index into a table is a small number and often a part that the loop does not change, which goes into the base.
//!
//! ```text
//! loop(k):                first = element.4 a, row
//!   i = add row, k        loop(k, offset):
//!   p = element.4 a, i      p = ptradd first, 4 * offset
//!   jump loop(k + 1)        jump loop(k + 1, offset + 1)
//! ```

use ferrocl_ir::{BinaryOp, Block, Builder, CastOp, Function, Op, Scalar, Type, Value, ValueData};
use rustc_hash::FxHashMap;

use super::Facts;
use crate::abi::MAX_DISPLACEMENT;
use crate::analysis::bounds::Bounds;
use crate::analysis::homes;
use crate::analysis::induction::{Counter, Induction};
use crate::analysis::split_offset;
use crate::edit::loops::canonicalise;
use crate::edit::prepend;

/// How many operations may lie between a counter and an index.
const MAX_DEPTH: u32 = 8;

/// What loops do not change has been hoisted out of them.
pub fn run(function: &mut Function, facts: Facts) -> bool {
    let nest = canonicalise(function);
    let homes = homes(function, &nest.flow);
    let mut changed = false;
    for this in nest.loops.keys().filter(|&this| nest.is_innermost(this)) {
        let induction = Induction { nest: &nest, homes: &homes, this };
        let mut reducer = Reducer { induction, known: FxHashMap::default(), offsets: FxHashMap::default() };
        for address in addresses_of_every_trip(function, induction) {
            changed |= reducer.replace(function, address).is_some();
        }
        for instruction in Vec::from_iter(induction.instructions(function)) {
            changed |= hoist_table(function, induction, facts.bounds, instruction).is_some();
        }
    }
    changed
}

fn addresses_of_every_trip(function: &Function, Induction { nest, this, .. }: Induction) -> Vec<Value> {
    let blocks = nest.loops[this].blocks.iter().filter(|&&block| nest.dominators.dominates(block, nest.latch(this)));
    let instructions = blocks.flat_map(|&block| &function.blocks[block].instructions);
    let accesses = instructions.filter(|&&value| matches!(function.op(value), Op::Load { .. } | Op::Store { .. }));
    accesses.map(|&access| split_offset(function, function.args(access)[0]).0).collect()
}

/// A sum that is an element of a small object cannot have wrapped if one of its terms is small.
fn hoist_table(function: &mut Function, induction: Induction, bounds: Bounds, element: Value) -> Option<()> {
    let (&Op::Element { scale }, &[base, index]) = (function.op(element), function.args(element)) else { return None };
    let (Op::Binary(BinaryOp::Add), &[x, y]) = (function.op(index), function.args(index)) else { return None };
    let (table, entry) = if induction.is_invariant(x) { (x, y) } else { (y, x) };
    let most = match (function.op(entry), function.args(entry)) {
        (Op::Binary(BinaryOp::AShr), &[_, count]) => 1 << (31 - function.as_constant(count)? % 32),
        _ => bounds.upper(function, entry),
    };
    let is_fixed = induction.is_invariant(base) && induction.is_invariant(table) && !induction.is_invariant(entry);
    (is_fixed && most <= MAX_DISPLACEMENT as u64 && !function.ty(index).is_vector()).then_some(())?;
    let builder = &mut Builder::at(function, induction.nest.preheader(induction.this));
    let first = builder.emit(Op::Element { scale }, &[base, table], builder.ty(base));
    function.values[element].args = [first, entry][..].into();
    Some(())
}

/// A counter of 64 bits that starts at zero. The builder is in the preheader.
fn add_offset(builder: &mut Builder, induction: Induction, step: Value) -> Value {
    let latch = induction.nest.latch(induction.this);
    let (zero, step) = (builder.int(Type::I64, 0), builder.resize(step, Scalar::I64, true));
    let offset = builder.function.add_param(induction.header(), Type::I64);
    let next = Builder::at(builder.function, latch).binary(BinaryOp::Add, offset, step);
    for (from, arg) in [(builder.block, zero), (latch, next)] {
        builder.function.blocks[from].terminator.edges_mut()[0].args.push(arg);
    }
    offset
}

/// An integer that is `start` on the first trip, and grows by `step`. Both are computed before the loop.
#[derive(Clone, Copy)]
struct Progression {
    start: Value,
    step: Value,
}

struct Reducer<'a> {
    induction: Induction<'a>,
    known: FxHashMap<Value, Option<Progression>>,
    /// The elements gone so far, by step.
    offsets: FxHashMap<Value, Value>,
}

impl Reducer<'_> {
    fn replace(&mut self, function: &mut Function, element: Value) -> Option<()> {
        let (&Op::Element { scale }, &[base, index]) = (function.op(element), function.args(element)) else {
            return None;
        };
        self.induction.is_invariant(base).then_some(())?;
        let builder = &mut Builder::at(function, self.induction.nest.preheader(self.induction.this));
        let Progression { start, step } = self.progression(builder, index, MAX_DEPTH)?;
        let first = builder.emit(Op::Element { scale }, &[base, start], builder.ty(base));
        let bytes = self.bytes_gone(builder, step, scale, self.induction.homes[element]);
        let ValueData { op, args, .. } = &mut function.values[element];
        (*op, *args) = (Op::PtrAdd, [first, bytes].into_iter().collect());
        Some(())
    }

    /// An access can scale its offset, so elements of all sizes share one.
    fn bytes_gone(&mut self, builder: &mut Builder, step: Value, scale: u8, user: Block) -> Value {
        let induction = self.induction;
        let offset = *self.offsets.entry(step).or_insert_with(|| add_offset(builder, induction, step));
        prepend(builder.function, user, |builder| builder.binary_with(BinaryOp::Mul, offset, scale.into()))
    }

    /// Nothing for a value that the loop does not change, or changes in another way.
    fn progression(&mut self, builder: &mut Builder, value: Value, depth: u32) -> Option<Progression> {
        if !self.known.contains_key(&value) && !self.induction.is_invariant(value) {
            let progression = self.derive(builder, value, depth.checked_sub(1)?);
            self.known.insert(value, progression);
        }
        *self.known.get(&value)?
    }

    fn derive(&mut self, builder: &mut Builder, value: Value, depth: u32) -> Option<Progression> {
        let ValueData { op, args, ty, .. } = builder.function.values[value].clone();
        match (op, &args[..]) {
            (Op::Param, _) => {
                let Counter { start, step, .. } = self.induction.counter(builder.function, value)?;
                Some(Progression { start, step })
            }
            (Op::Cast(CastOp::Truncate), &[x]) => {
                let Progression { start, step } = self.progression(builder, x, depth)?;
                let [start, step] = [start, step].map(|wide| builder.resize(wide, ty.scalar, false));
                Some(Progression { start, step })
            }
            (Op::Binary(op), &[x, y]) if op.is_commutative() && self.induction.is_invariant(x) => {
                self.derive_binary(builder, op, [y, x], depth)
            }
            (Op::Binary(op), &[x, y]) => self.derive_binary(builder, op, [x, y], depth),
            _ => None,
        }
    }

    fn derive_binary(
        &mut self,
        builder: &mut Builder,
        op: BinaryOp,
        [x, y]: [Value; 2],
        depth: u32,
    ) -> Option<Progression> {
        use BinaryOp::*;
        let x = match self.induction.is_invariant(x) {
            true => Progression { start: x, step: builder.int(builder.ty(x), 0) },
            false => self.progression(builder, x, depth)?,
        };
        let (y, step) = match (op, self.induction.is_invariant(y)) {
            (Add | Sub, true) => (y, x.step),
            (Mul | Shl, true) => (y, builder.binary(op, x.step, y)),
            (Add | Sub, false) => {
                let y = self.progression(builder, y, depth)?;
                (y.start, builder.binary(op, x.step, y.step))
            }
            _ => return None,
        };
        Some(Progression { start: builder.binary(op, x.start, y), step })
    }
}
