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
            if !matches!(group[..], [only] if matches!(function.blocks[only].terminator, Terminator::Jump(_))) {
                let forwarder = add_forwarder(function, header);
                for from in group {
                    redirect(function, from, header, forwarder);
                }
            }
        }
    }
    if function.blocks.len() == block_count { nest } else { Nest::new(function) }
}

/// Builds a loop that runs `body` with an `I64` index from zero, in steps, while it is below `count`, which is not zero.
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
