//! How a kernel cuts its one id into a row and a column, to make addresses of them.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use ferrocl_ir::{BinaryOp, CastOp, Condition, Flow, Function, Module, Op, Query, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use super::call_graph::{has_local_argument, observes_groups};
use super::inputs_of;
use super::loops::{Loop, Nest};
use crate::abi::{Cuts, Length, MAX_ROW_LENGTH};

const MAX_LENGTHS: usize = 8;

/// A term of `group_id * local_size + local_id`, which is how code from CUDA spells the id.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Group,
    Size,
    GroupStart,
    Local,
    /// Or a remainder of it.
    Id,
}

/// What a kernel divides its id by, with the length that settles the most divisions first. Of equals, arguments and then long
/// rows come first. There is none if the kernel, whose calls have been inlined, learns anything else about its range.
pub fn cuts(module: &Module, kernel: &Function, nest: &Nest) -> Cuts {
    let (flow, stride_loop) = (&nest.flow, StrideLoop::find(kernel, nest));
    let Some(parts) = parts(module, kernel, flow, stride_loop.map(|it| it.counter)) else { return Cuts::default() };
    let accesses = kernel.instructions().filter(|&it| matches!(kernel.op(it), Op::Load { .. } | Op::Store { .. }));
    let in_addresses = inputs_of(kernel, flow, accesses.map(|access| kernel.args(access)[0]));
    let divisions =
        kernel.instructions().filter(|&it| in_addresses.contains(it)).filter_map(|it| Division::of(kernel, it));
    let divisors = Vec::from_iter(divisions.filter(|it| parts.contains_key(&it.dividend)).filter_map(|it| it.divisor));
    let mut lengths =
        Vec::from_iter(divisors.iter().copied().collect::<BTreeSet<_>>().into_iter().rev().take(MAX_LENGTHS));
    lengths.sort_by_cached_key(|&length| Reverse(divisors.iter().filter(|&&it| length.rows_in(it).is_some()).count()));
    Cuts { lengths, bound: stride_loop.map(|it| it.bound) }
}

/// The id and its terms, unless the kernel has another use for a term or asks something else.
fn parts(module: &Module, kernel: &Function, flow: &Flow, counter: Option<Value>) -> Option<FxHashMap<Value, Part>> {
    let mut parts = FxHashMap::from_iter(counter.zip(Some(Part::Id)));
    let is_term = |part: &Part| *part != Part::Id;
    for &block in &flow.order {
        for &instruction in &kernel.blocks[block].instructions {
            let mut operands =
                Vec::from_iter(kernel.args(instruction).iter().filter_map(|arg| parts.get(arg).copied()));
            operands.sort_unstable();
            let is_remainder = || {
                Division::of(kernel, instruction).is_some_and(|it| it.is_remainder && parts.contains_key(&it.dividend))
            };
            let part = match (kernel.op(instruction), &operands[..]) {
                (Op::WorkItem(Query::GlobalId, 0), _) => Part::Id,
                (Op::WorkItem(Query::GroupId, 0), _) => Part::Group,
                (Op::WorkItem(Query::LocalSize | Query::EnqueuedLocalSize, 0), _) => Part::Size,
                (Op::WorkItem(Query::LocalId, 0), _) => Part::Local,
                // Any other loop that strides by it does better on a flat launch.
                (Op::WorkItem(Query::GlobalSize, 0), _) if counter.is_some() => continue,
                (Op::WorkItem(..), _) => return None,
                (Op::Binary(BinaryOp::Mul), [Part::Group, Part::Size]) => Part::GroupStart,
                (Op::Binary(BinaryOp::Add), [Part::GroupStart, Part::Local]) => Part::Id,
                (_, &[part]) if resized(kernel, instruction).is_some() => part,
                (_, [Part::Id]) if is_remainder() => Part::Id,
                (op, operands) if observes_groups(module, op) || operands.iter().any(is_term) => return None,
                _ => continue,
            };
            parts.insert(instruction, part);
        }
    }
    let mut passed_on = flow.order.iter().flat_map(|&block| kernel.blocks[block].terminator.uses());
    (!has_local_argument(kernel) && !passed_on.any(|it| parts.get(&it).is_some_and(is_term))).then_some(parts)
}

/// An outermost `for (i = get_global_id(0); i < bound; i += get_global_size(0))`.
#[derive(Clone, Copy)]
pub struct StrideLoop {
    pub this: Loop,
    counter: Value,
    pub bound: Length,
}

impl StrideLoop {
    /// The loops are canonical.
    pub fn find(kernel: &Function, nest: &Nest) -> Option<Self> {
        nest.loops.keys().filter(|&this| nest.loops[this].depth == 1).find_map(|this| Self::of(kernel, nest, this))
    }

    fn of(kernel: &Function, nest: &Nest, this: Loop) -> Option<Self> {
        let header = &kernel.blocks[nest.loops[this].header];
        let Terminator::Branch(test, [_, exit]) = &header.terminator else { return None };
        let (Op::Compare(Condition::SLt | Condition::ULt), &[counter, bound]) = (kernel.op(*test), kernel.args(*test))
        else {
            return None;
        };
        let counter = unresized(kernel, counter);
        let position = header.params.iter().position(|&param| param == counter)?;
        let passed = |from| unresized(kernel, kernel.blocks[from].terminator.edges()[0].args[position]);
        let [start, next] = [nest.preheader(this), nest.latch(this)].map(passed);
        let (Op::Binary(BinaryOp::Add), &[x, y]) = (kernel.op(next), kernel.args(next)) else { return None };
        let is = |value, query| *kernel.op(unresized(kernel, value)) == Op::WorkItem(query, 0);
        let strides = [(x, y), (y, x)]
            .into_iter()
            .any(|(old, step)| unresized(kernel, old) == counter && is(step, Query::GlobalSize));
        let bound =
            kernel.as_constant(bound).map(Length::Constant).or_else(|| parameter(kernel, unresized(kernel, bound)))?;
        (strides && is(start, Query::GlobalId) && !nest.contains(this, exit.block)).then_some(Self {
            this,
            counter,
            bound,
        })
    }
}

/// Of a number that is not negative.
pub struct Division {
    pub dividend: Value,
    pub divisor: Option<Length>,
    pub is_remainder: bool,
}

impl Division {
    pub fn of(function: &Function, instruction: Value) -> Option<Self> {
        use BinaryOp::*;
        let (&Op::Binary(op), &[dividend, operand]) = (function.op(instruction), function.args(instruction)) else {
            return None;
        };
        let constant = |length: u64| (1..=i32::MAX as u64).contains(&length).then_some(Length::Constant(length));
        let divisor = match (op, function.as_constant(operand)) {
            (SDiv | UDiv | SRem | URem, Some(divisor)) => constant(divisor),
            (SDiv | UDiv | SRem | URem, None) => argument(function, operand),
            (LShr | AShr, Some(count @ 0..31)) => constant(1 << count),
            (And, Some(mask)) if mask.wrapping_add(1).is_power_of_two() => constant(mask + 1),
            _ => return None,
        };
        Some(Self { dividend, divisor, is_remainder: matches!(op, SRem | URem | And) })
    }
}

/// The parameter that a value equals, given that it is a valid length.
fn argument(function: &Function, value: Value) -> Option<Length> {
    let source = std::iter::successors(Some(value), |&value| match (function.op(value), function.args(value)) {
        (Op::Binary(BinaryOp::UMin), &[x, most]) => (function.as_constant(most)? >= MAX_ROW_LENGTH).then_some(x),
        _ => resized(function, value),
    });
    parameter(function, source.last()?)
}

fn parameter(function: &Function, value: Value) -> Option<Length> {
    let position = function.blocks[Function::ENTRY].params.iter().position(|&param| param == value)?;
    matches!(function.ty(value), Type::I32 | Type::I64).then_some(Length::Argument(position))
}

fn unresized(function: &Function, value: Value) -> Value {
    std::iter::successors(Some(value), |&value| resized(function, value)).last().unwrap_or(value)
}

/// The operand of a conversion between `int` and `long`, which changes no number below 2³¹.
pub fn resized(function: &Function, instruction: Value) -> Option<Value> {
    let (Op::Cast(CastOp::Truncate | CastOp::ZeroExtend | CastOp::SignExtend), &[operand]) =
        (function.op(instruction), function.args(instruction))
    else {
        return None;
    };
    [operand, instruction].iter().all(|&it| matches!(function.ty(it), Type::I32 | Type::I64)).then_some(operand)
}
