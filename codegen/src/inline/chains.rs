//! Inlines from the top down, so that a chain of calls of any depth is copied only once.

use cranelift_entity::EntityRef;
use ferrocl_ir::{Args, Block, Builder, Function, FunctionId, Op, Value};

use crate::edit::clone::splice;
use crate::edit::{Aliases, reachable_blocks};
use crate::error::Error;
use crate::optimise::Runner;

/// Replaces each call for which `body_of` has a body, and each such call within those bodies.
pub fn splice_all<'a>(
    function: &mut Function,
    body_of: impl Fn(FunctionId) -> Option<&'a Function>,
    passes: Runner,
) -> Result<(), Error> {
    let mut results = Aliases::default();
    let mut pending = reachable_blocks(function);
    while let Some(block) = pending.pop() {
        let to_splice = |(index, &call): (usize, &Value)| match *function.op(call) {
            Op::Call(callee) => Some((index, call, body_of(callee)?)),
            _ => None,
        };
        let last = function.blocks[block].instructions.iter().enumerate().rev().find_map(to_splice);
        let Some((index, call, body)) = last else { continue };
        passes.make_room(function.values.len() + body.values.len())?;

        let data = &mut function.blocks[block];
        let (rest, terminator) = (data.instructions.split_off(index + 1), std::mem::take(&mut data.terminator));
        data.instructions.pop();
        let (args, span, known_blocks) =
            (Args::from(function.args(call)), function.values[call].span, function.blocks.len());
        let mut builder = Builder { function, block, span };
        if let Some(result) = splice(&mut builder, body, &args) {
            results.set(call, result);
        }
        let after = builder.block;
        (function.blocks[after].instructions, function.blocks[after].terminator) = (rest, terminator);
        let copied = (known_blocks..function.blocks.len()).map(Block::new);
        pending.extend(copied.filter(|&copy| copy != after).chain([block]));
    }
    function.map_uses(|value| results.resolve(value));
    Ok(())
}
