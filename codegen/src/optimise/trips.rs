//! How often a canonical loop repeats, found by running its counters.

use cranelift_entity::PrimaryMap;
use ferrocl_ir::{BinaryOp, Block, Condition, Function, Op, Terminator, Value, eval};
use rustc_hash::FxHashMap;

use crate::analysis::bounds::Bounds;
use crate::analysis::loops::{Loop, Nest};
use crate::edit::loops::canonicalise;

/// The number of times that the back edge is taken at most, if constants alone decide it and it is at most `limit`.
pub fn constant_trips(function: &Function, nest: &Nest, this: Loop, limit: usize) -> Option<usize> {
    let tests: Vec<_> = exit_tests(function, nest, this).collect();
    let counters = &function.blocks[nest.loops[this].header].params;
    let passed = |from: Block| &function.blocks[from].terminator.edges()[0].args;

    let mut known = FxHashMap::default();
    let mut source = nest.preheader(this);
    for trips in 0..=limit {
        let next = counters.iter().zip(passed(source));
        known = next.filter_map(|(&counter, &arg)| Some((counter, evaluate(function, &known, arg, 6)?))).collect();
        let mut outcomes = tests.iter().filter_map(|&(test, exit_if)| {
            evaluate(function, &known, test, 6).map(|outcome| (outcome != 0) == exit_if)
        });
        if outcomes.next()? || outcomes.any(|leaves| leaves) {
            return Some(trips);
        }
        source = nest.latch(this);
    }
    None
}

/// A bound on the trips of a loop that counts up by one, from a constant to a value of known size.
fn most_trips(function: &Function, nest: &Nest, this: Loop, bounds: Bounds) -> Option<u64> {
    let counters = &function.blocks[nest.loops[this].header].params;
    let passed = |from: Block, index: usize| function.blocks[from].terminator.edges()[0].args[index];
    exit_tests(function, nest, this).find_map(|(test, exit_if)| {
        let (Op::Compare(Condition::SLt | Condition::ULt), &[counter, end], false) =
            (function.op(test), function.args(test), exit_if)
        else {
            return None;
        };
        let index = counters.iter().position(|&param| param == counter)?;
        let (start, next) = (passed(nest.preheader(this), index), passed(nest.latch(this), index));
        let counts_up = *function.op(next) == Op::Binary(BinaryOp::Add)
            && function.args(next)[0] == counter
            && function.as_constant(function.args(next)[1]) == Some(1);
        (counts_up && bounds.is_nonnegative(function, start)).then(|| bounds.upper(function, end))
    })
}

/// The conditions that every trip tests, each with the outcome that leaves the loop.
fn exit_tests<'a>(function: &'a Function, nest: &'a Nest, this: Loop) -> impl Iterator<Item = (Value, bool)> + 'a {
    nest.exits(function, this).filter_map(move |(from, exit)| match &function.blocks[from].terminator {
        Terminator::Branch(test, [first, _]) if nest.dominators.dominates(from, nest.latch(this)) => {
            Some((*test, first.block == exit.block))
        }
        _ => None,
    })
}

fn evaluate(function: &Function, known: &FxHashMap<Value, u64>, value: Value, reach: u32) -> Option<u64> {
    let data = &function.values[value];
    match data.op {
        _ if data.ty.is_vector() => None,
        Op::Const(bits) => Some(bits),
        Op::Param => known.get(&value).copied(),
        _ if reach > 0 && data.op.is_lanewise() && !function.ty(data.args[0]).is_vector() => {
            let mut lanes = [0; 3];
            for (lane, &arg) in lanes.iter_mut().zip(&data.args) {
                *lane = evaluate(function, known, arg, reach - 1)?;
            }
            Some(eval::lane(&data.op, function.ty(data.args[0]).scalar, data.ty.scalar, &lanes[..data.args.len()]))
        }
        _ => None,
    }
}

/// The most instructions that one call can run, if it calls nothing and each of its loops has a known bound.
pub fn bounded_cost(function: &mut Function, bounds: Bounds) -> Option<u64> {
    const SIMULATED_TRIPS: usize = 64;
    let nest = canonicalise(function);
    let trips = |this| {
        let simulated = || constant_trips(function, &nest, this, SIMULATED_TRIPS).map(|trips| trips as u64);
        most_trips(function, &nest, this, bounds).or_else(simulated)?.checked_add(1)
    };
    let passes = nest.loops.keys().map(trips).collect::<Option<PrimaryMap<Loop, u64>>>()?;
    nest.flow.order.iter().try_fold(0u64, |total, &block| {
        let instructions = &function.blocks[block].instructions;
        if instructions.iter().any(|&value| matches!(function.op(value), Op::Call(_) | Op::Host(_))) {
            return None;
        }
        let cost = instructions.len() as u64 + 1;
        total.checked_add(nest.around(block).try_fold(cost, |cost, this| cost.checked_mul(passes[this]))?)
    })
}
