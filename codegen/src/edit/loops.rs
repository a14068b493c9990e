//! Builds loops, and puts them into the one form that loop passes expect.

use ferrocl_ir::{Args, BinaryOp, Block, Builder, Condition, Edge, Function, Terminator, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::clone::Cloner;
use super::variables::demote;
use super::{add_forwarder, redirect};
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

/// Makes the edges from these blocks reach `header` through one jump.
fn funnel(function: &mut Function, sources: &[Block], header: Block) {
    let edges = sources.iter().flat_map(|&from| function.blocks[from].terminator.edges());
    match (sources, &edges.filter(|edge| edge.block == header).collect::<Vec<_>>()[..]) {
        (&[from], _) if matches!(function.blocks[from].terminator, Terminator::Jump(_)) => {}
        // The jump takes over the arguments, where loop passes look for them.
        (&[from], &[only]) => {
            let (edge, jumper) = (only.clone(), function.add_block());
            function.blocks[jumper].terminator = Terminator::Jump(edge);
            let mut edges = function.blocks[from].terminator.edges_mut().iter_mut();
            *edges.find(|edge| edge.block == header).expect("it was found before") = jumper.into();
        }
        _ => {
            let forwarder = add_forwarder(function, header);
            sources.iter().for_each(|&from| redirect(function, from, header, forwarder));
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
