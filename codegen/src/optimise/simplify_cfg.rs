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

/// Says whether a parameter or a branch went away, which may let more fold. Keeps `flow` up to date.
pub fn run(function: &mut Function, flow: &mut Flow) -> bool {
    let forwarded = forward_copies(function, flow);
    dead::run_along(function, flow);
    let skipped = skip_empty_blocks(function, flow);
    if skipped != Skipped::Nothing {
        *flow = Flow::new(function);
    }
    if join_blocks(function, flow) {
        *flow = Flow::new(function);
    }
    forwarded || skipped == Skipped::Branches
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Skipped {
    Nothing,
    Blocks,
    Branches,
}

pub fn forward_copies(function: &mut Function, flow: &Flow) -> bool {
    let copies = trace::copies(function, flow);
    let mut params = flow.order.iter().flat_map(|&block| &function.blocks[block].params);
    let found = params.any(|&param| copies.of(param) != param);
    if found {
        function.map_uses(|value| copies.of(value));
    }
    found
}

fn skip_empty_blocks(function: &mut Function, flow: &Flow) -> Skipped {
    let mut skipped = Skipped::Nothing;
    for &block in flow.order.iter().rev() {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        for edge in terminator.edges_mut() {
            let target = &function.blocks[edge.block];
            // Skipping a header would merge its loop with another.
            if let Terminator::Jump(onward) = &target.terminator
                && target.params.is_empty()
                && target.instructions.is_empty()
                && !flow.is_header(edge.block)
            {
                *edge = onward.clone();
                skipped = skipped.max(Skipped::Blocks);
            }
        }
        if let Terminator::Branch(_, [first, second]) = &terminator
            && first == second
        {
            terminator = Terminator::Jump(first.clone());
            skipped = Skipped::Branches;
        }
        function.blocks[block].terminator = terminator;
    }
    skipped
}

/// Says whether any were joined.
fn join_blocks(function: &mut Function, flow: &Flow) -> bool {
    let mut aliases = crate::edit::Aliases::default();
    let (mut has_joined, mut has_aliases) = (false, false);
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
            has_joined = true;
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
    has_joined
}
