//! Removes unreachable blocks, and instructions and block parameters that nothing needs.
//!
//! It takes any function, and marks what effects and branches use. So a value that only feeds itself around a loop goes
//! too.
//!
//! ```text
//! loop(i, sum):               loop(i):
//!   grown = add sum, i          jump loop(next)
//!   jump loop(next, grown)
//! ```

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Block, Flow, Function, Op, Value};

use crate::analysis::incoming;

/// Says whether an instruction or a parameter went away.
pub fn run(function: &mut Function) -> bool {
    let flow = Flow::new(function);
    let mut param_places = SecondaryMap::<Value, (Block, u32)>::with_default((Function::ENTRY, 0));
    let mut pending = function.blocks[Function::ENTRY].params.clone();
    for (block, data) in function.blocks.iter_mut() {
        if !flow.is_reachable(block) {
            *data = Default::default();
        }
        for (index, &param) in data.params.iter().enumerate() {
            param_places[param] = (block, index as u32);
        }
        pending.extend(data.instructions.iter().filter(|&&value| function.values[value].op.has_effect()));
        pending.extend(data.terminator.operand());
    }

    let mut live = SecondaryMap::<Value, bool>::new();
    live.resize(function.values.len());
    while let Some(value) = pending.pop() {
        if std::mem::replace(&mut live[value], true) {
            continue;
        }
        pending.extend(function.args(value));
        if *function.op(value) == Op::Param {
            let (block, index) = param_places[value];
            pending.extend(incoming(function, &flow, block, index as usize).map(|(_, arg)| arg));
        }
    }

    for &block in &flow.order {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        for edge in terminator.edges_mut() {
            let mut params = function.blocks[edge.block].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| live[param]));
        }
        function.blocks[block].terminator = terminator;
    }
    let mut changed = false;
    for values in function.blocks.values_mut().flat_map(|data| [&mut data.params, &mut data.instructions]) {
        let count = values.len();
        values.retain(|&value| live[value]);
        changed |= values.len() < count;
    }
    changed
}
