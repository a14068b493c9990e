//! Moves what does not change in a loop to the loop's preheader.

use ferrocl_ir::{Block, Function, Op, Value};

use crate::analysis::alias::{Location, Writes};
use crate::analysis::homes;
use crate::analysis::loops::{Loop, Nest};
use crate::edit::loops::canonicalise;

/// A loop with more stores than this is taken to write anywhere.
const MAX_STORES: usize = 64;

pub fn run(function: &mut Function) -> bool {
    let mut changed = false;
    let nest = canonicalise(function);
    let mut homes = homes(function, &nest.flow);
    for (this, data) in nest.loops.iter() {
        let preheader = nest.preheader(this);
        // What is hoisted past a barrier would have to be kept in memory.
        let mut instructions = data.blocks.iter().flat_map(|&block| &function.blocks[block].instructions);
        if instructions.any(|&instruction| *function.op(instruction) == Op::Barrier) {
            continue;
        }
        let writes = writes(function, &data.blocks);
        for &block in data.blocks.iter().filter(|&&block| nest.innermost(block) == Some(this)) {
            // A read that the loop might not reach might not be a valid one.
            let mut surely_runs = None;
            let mut kept = std::mem::take(&mut function.blocks[block].instructions);
            let mut hoisted = Vec::new();
            kept.retain(|&instruction| {
                let op = function.op(instruction);
                let moves = function.args(instruction).iter().all(|&arg| !nest.contains(this, homes[arg]))
                    && (op.is_pure()
                        || op.is_plain_read()
                            && is_unchanged(function, instruction, &writes)
                            && *surely_runs.get_or_insert_with(|| runs_on_first_trip(function, &nest, this, block)));
                if moves {
                    homes[instruction] = preheader;
                    hoisted.push(instruction);
                }
                !moves
            });
            changed |= !hoisted.is_empty();
            function.blocks[block].instructions = kept;
            function.blocks[preheader].instructions.extend(hoisted);
        }
    }
    changed
}

fn writes(function: &Function, blocks: &[Block]) -> Vec<Writes> {
    let instructions = blocks.iter().flat_map(|&block| &function.blocks[block].instructions);
    let writes = instructions.map(|&value| Writes::of(function, value)).filter(|w| !matches!(w, Writes::Nothing));
    let writes: Vec<Writes> = writes.take(MAX_STORES + 1).collect();
    if writes.len() > MAX_STORES { vec![Writes::Anything] } else { writes }
}

fn is_unchanged(function: &Function, read: Value, writes: &[Writes]) -> bool {
    let place = Location::of(function, read);
    !writes.iter().any(|writes| writes.may_change(place, function))
}

fn runs_on_first_trip(function: &Function, nest: &Nest, this: Loop, block: Block) -> bool {
    let mut ends = nest.exits(function, this).map(|(from, _)| from).chain([nest.latch(this)]);
    ends.all(|end| nest.dominators.dominates(block, end))
}
