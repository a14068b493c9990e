//! Builds loops, and puts them into the one form that loop passes expect.

use ferrocl_ir::{Args, BinaryOp, Block, Builder, Condition, Edge, Function, Terminator, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::clone::Cloner;
use super::redirect;
use super::variables::demote;
use crate::analysis::induction::Induction;
use crate::analysis::loops::{Loop, Nest};

/// A longer header is not copied for a guard.
const LONGEST_TEST: usize = 32;

/// Gives each loop's header two predecessors, a preheader and a latch, which both end in a jump.
pub fn canonicalise(function: &mut Function) -> Nest {
    let nest = Nest::new(function);
    let block_count = function.blocks.len();
    for header in nest.loops.values().map(|data| data.header) {
        let sources = nest.flow.predecessors(header).iter();
        let (latches, entries): (Vec<Block>, Vec<Block>) = sources.partition(|&&from| nest.is_back_edge(from, header));
        for group in [entries, latches] {
            funnel(function, &group, header);
        }
    }
    if function.blocks.len() == block_count { nest } else { Nest::new(function) }
}

/// Makes the edges from these blocks reach `header` through one jump. That takes over the arguments on which they
/// agree: loop passes look for them there, and as parameters they would seem to differ after a divergent branch.
fn funnel(function: &mut Function, sources: &[Block], header: Block) {
    if matches!(sources, &[from] if matches!(function.blocks[from].terminator, Terminator::Jump(_))) {
        return;
    }
    let edges = sources.iter().flat_map(|&from| function.blocks[from].terminator.edges());
    let edges = Vec::from_iter(edges.filter(|edge| edge.block == header));
    let mut args = edges[0].args.clone();
    let differ = Vec::from_iter((0..args.len()).map(|at| edges.iter().any(|edge| edge.args[at] != args[at])));

    let jumper = function.add_block();
    for (arg, _) in args.iter_mut().zip(&differ).filter(|&(_, &differs)| differs) {
        *arg = function.add_param(jumper, function.ty(*arg));
    }
    function.blocks[jumper].terminator = Terminator::Jump(Edge { block: header, args });
    for &from in sources {
        for edge in function.blocks[from].terminator.edges_mut().iter_mut().filter(|edge| edge.block == header) {
            let args = edge.args.iter().zip(&differ).filter_map(|(&arg, &differs)| differs.then_some(arg));
            *edge = Edge { block: jumper, args: args.collect() };
        }
    }
}

/// Puts a copy of each loop's test ahead of it. Gives the headers of the loops that have one. What is used after
/// them is left in variables.
pub fn guard(function: &mut Function, nest: &Nest, loops: &[Loop]) -> FxHashSet<Block> {
    let is_repeatable = |&this: &Loop| {
        let header = &function.blocks[nest.loops[this].header];
        let tests = header.terminator.edges().iter().any(|edge| !nest.contains(this, edge.block));
        tests
            && header.instructions.len() <= LONGEST_TEST
            && header.instructions.iter().all(|&it| !function.op(it).has_effect())
    };
    let loops: Vec<Loop> = loops.iter().copied().filter(is_repeatable).collect();
    let headers: FxHashSet<Block> = loops.iter().map(|&this| nest.loops[this].header).collect();
    demote(function, |_, home, user| headers.contains(&home) && nest.left(home, user).next().is_some());

    let original = function.clone();
    for this in loops {
        let header = nest.loops[this].header;
        let mut cloner = Cloner::within(&original);
        cloner.copy(function, &[header]);
        let test = cloner.block(header);
        redirect(function, nest.preheader(this), header, test);
        let enter = Edge::new(header, &function.blocks[test].params);
        let sides = original.blocks[header].terminator.edges().iter().map(|edge| nest.contains(this, edge.block));
        for (edge, _) in function.blocks[test].terminator.edges_mut().iter_mut().zip(sides).filter(|&(_, stays)| stays)
        {
            *edge = enter.clone();
        }
    }
    headers
}

/// Gives a loop a counter that starts at zero, and its header the test `count condition bound`, which is not yet used.
pub fn add_count(function: &mut Function, nest: &Nest, this: Loop, condition: Condition, bound: Value) -> Value {
    let (header, ty) = (nest.loops[this].header, function.ty(bound));
    let (count, zero) = (function.add_param(header, ty), function.constant(ty, 0));
    let next = Builder::at(function, nest.latch(this)).binary_with(BinaryOp::Add, count, 1);
    for (from, arg) in [(nest.preheader(this), zero), (nest.latch(this), next)] {
        function.blocks[from].terminator.edges_mut()[0].args.push(arg);
    }
    Builder::at(function, header).compare(condition, count, bound)
}

/// Makes such a test take the place of the one in the header.
pub fn count_from_zero(function: &mut Function, nest: &Nest, this: Loop, condition: Condition, bound: Value) {
    let stays = add_count(function, nest, this, condition, bound);
    if let Terminator::Branch(test, edges) = &mut function.blocks[nest.loops[this].header].terminator {
        *test = stays;
        edges.sort_by_key(|edge| !nest.contains(this, edge.block));
    }
}

/// Computes before a loop the first of a value that has a constant step in it.
pub fn on_first_trip(
    builder: &mut Builder,
    induction: Induction,
    value: Value,
    known: &mut FxHashMap<Value, Value>,
) -> Value {
    if let Some(counter) = induction.counter(builder.function, value) {
        return counter.start;
    }
    if !induction.is_invariant(value) && !known.contains_key(&value) {
        let data = builder.function.values[value].clone();
        let args: Args = data.args.iter().map(|&arg| on_first_trip(builder, induction, arg, known)).collect();
        known.insert(value, builder.emit(data.op, &args, data.ty));
    }
    known.get(&value).copied().unwrap_or(value)
}

/// Builds a loop that runs `body` with an `I64` index from zero, in steps, while it is below `count`, which is not
/// zero.
pub fn repeat(builder: &mut Builder, count: Value, step: u64, body: impl FnOnce(&mut Builder, Value)) {
    let zero = builder.int(Type::I64, 0);
    if builder.function.as_constant(count).is_some_and(|count| count <= step) {
        return body(builder, zero);
    }
    let (header, after) = (builder.add_block(), builder.add_block());
    let index = builder.function.add_param(header, Type::I64);
    builder.jump(Edge::new(header, &[zero]));
    builder.switch_to(header);
    body(builder, index);
    let next = builder.binary_with(BinaryOp::Add, index, step as i64);
    let more = builder.compare(Condition::ULt, next, count);
    builder.branch(more, Edge::new(header, &[next]), after);
    builder.switch_to(after);
}

/// Makes a block that ends in a branch always take one of its edges.
pub fn always_take(function: &mut Function, block: Block, side: usize) {
    let terminator = &mut function.blocks[block].terminator;
    *terminator = Terminator::Jump(terminator.edges()[side].clone());
}
