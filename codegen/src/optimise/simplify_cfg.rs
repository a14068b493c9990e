//! Removes parameters that only copy a value, skips empty blocks and joins straight runs of blocks.
//!
//! It is a part of [`super::simplify`]. A loop's header is never skipped, so loops stay apart.
//!
//! ```text
//!   jump next(x)    store p, x
//! next(y):
//!   jump last
//! last:
//!   store p, y
//! ```

use ferrocl_ir::{Flow, Function, Op, Terminator};

use super::dead;
use crate::analysis::trace;

/// Says whether a parameter or a branch went away, which may let more fold.
pub fn run(function: &mut Function) -> bool {
    let forwarded = forward_copies(function);
    dead::run(function);
    let straightened = skip_empty_blocks(function);
    join_blocks(function);
    forwarded || straightened
}

pub fn forward_copies(function: &mut Function) -> bool {
    let flow = Flow::new(function);
    let copies = trace::copies(function, &flow);
    let mut params = flow.order.iter().flat_map(|&block| &function.blocks[block].params);
    let found = params.any(|&param| copies.of(param) != param);
    if found {
        function.map_uses(|value| copies.of(value));
    }
    found
}

fn skip_empty_blocks(function: &mut Function) -> bool {
    let flow = Flow::new(function);
    let mut straightened = false;
    for &block in flow.order.iter().rev() {
        let mut terminator = function.blocks[block].terminator.clone();
        for edge in terminator.edges_mut() {
            let target = &function.blocks[edge.block];
            // Skipping a header would merge its loop with another.
            if let Terminator::Jump(onward) = &target.terminator
                && target.params.is_empty()
                && target.instructions.is_empty()
                && !flow.is_header(edge.block)
            {
                *edge = onward.clone();
            }
        }
        if let Terminator::Branch(_, [first, second]) = &terminator
            && first == second
        {
            terminator = Terminator::Jump(first.clone());
            straightened = true;
        }
        function.blocks[block].terminator = terminator;
    }
    straightened
}

fn join_blocks(function: &mut Function) {
    let flow = Flow::new(function);
    let mut aliases = crate::edit::Aliases::default();
    let mut has_aliases = false;
    for &block in &flow.order {
        while let Terminator::Jump(edge) = &function.blocks[block].terminator
            && flow.predecessors(edge.block).len() == 1
        {
            let edge = edge.clone();
            let next = std::mem::take(&mut function.blocks[edge.block]);
            for (&param, &arg) in next.params.iter().zip(&edge.args) {
                debug_assert_eq!(*function.op(param), Op::Param);
                aliases.set(param, arg);
                has_aliases = true;
            }
            function.blocks[block].instructions.extend(next.instructions);
            function.blocks[block].terminator = next.terminator;
        }
    }
    for (block, data) in function.blocks.iter_mut() {
        if !flow.is_reachable(block) {
            *data = Default::default();
        }
    }
    if has_aliases {
        function.map_uses(|value| aliases.resolve(value));
    }
}
