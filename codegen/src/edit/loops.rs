//! Builds loops, and puts them into the one form that loop passes expect.

use ferrocl_ir::{BinaryOp, Block, Builder, Condition, Edge, Function, Terminator, Type, Value};

use super::{add_forwarder, redirect};
use crate::analysis::loops::Nest;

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
