//! How often a canonical loop repeats, found by running its counters.

use cranelift_entity::PrimaryMap;
use ferrocl_ir::{Condition, Function, Op, Value, eval};
use rustc_hash::FxHashMap;

use super::bounds::Bounds;
use super::homes;
use super::induction::{Induction, Limit};
use super::loops::{Loop, Nest};

/// How many operations may lie between a counter and its next value or a test.
const REACH: u32 = 6;

/// The number of times that the back edge is taken at most, if constants alone decide it and it is at most `limit`.
pub fn constant_trips(function: &Function, induction: Induction, limit: usize) -> Option<usize> {
    let tests = induction.exit_tests(function);
    let counters = &function.blocks[induction.header()].params;
    let mut known = FxHashMap::default();
    for trips in 0..=limit {
        let advance = |(position, &counter)| {
            let passed = induction.passed(function, position)[usize::from(trips > 0)];
            Some((counter, evaluate(function, &known, passed, REACH)?))
        };
        known = counters.iter().enumerate().filter_map(advance).collect();
        let leaves = |&(_, test, leaves_if)| Some((evaluate(function, &known, test, REACH)? != 0) == leaves_if);
        let mut outcomes = tests.iter().filter_map(leaves);
        if outcomes.next()? || outcomes.any(|leaves| leaves) {
            return Some(trips);
        }
    }
    None
}

/// A bound on the trips of a loop that counts up by one, to a value of known size.
fn most_trips(function: &Function, induction: Induction, bounds: Bounds) -> Option<u64> {
    let counts_up = |limit: &Limit| {
        matches!(limit.condition, Condition::SLt | Condition::ULt)
            && function.as_constant(limit.counter.step) == Some(1)
            && bounds.is_nonnegative(function, limit.counter.start)
    };
    induction.limits(function).filter(counts_up).map(|limit| bounds.upper(function, limit.bound)).min()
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
pub fn bounded_cost(function: &Function, nest: &Nest, bounds: Bounds) -> Option<u64> {
    const SIMULATED_TRIPS: usize = 64;
    let homes = homes(function, &nest.flow);
    let trips = |this| {
        let induction = Induction { nest, homes: &homes, this };
        let simulated = || constant_trips(function, induction, SIMULATED_TRIPS).map(|trips| trips as u64);
        most_trips(function, induction, bounds).or_else(simulated)?.checked_add(1)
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
