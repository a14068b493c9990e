//! Removes unreachable blocks' contents, and the instructions and parameters that nothing needs.

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{Block, BlockData, Flow, Function, Value};

pub fn prune(function: &mut Function) {
    let flow = Flow::new(function);
    let mut owner = SecondaryMap::<Value, Option<(Block, u32)>>::new();
    let mut pending = function.blocks[Function::ENTRY].params.clone();
    for &block in &flow.order {
        let data = &function.blocks[block];
        for (&param, index) in data.params.iter().zip(0..) {
            owner[param] = Some((block, index));
        }
        pending.extend(data.instructions.iter().filter(|&&value| function.op(value).has_effect()));
        pending.extend(data.terminator.operand());
    }

    let mut live = EntitySet::with_capacity(function.values.len());
    while let Some(value) = pending.pop() {
        if !live.insert(value) {
            continue;
        }
        pending.extend(function.args(value));
        if let Some((block, index)) = owner[value] {
            let edges = flow.predecessors(block).iter().flat_map(|&from| function.blocks[from].terminator.edges());
            pending.extend(edges.filter(|edge| edge.block == block).map(|edge| edge.args[index as usize]));
        }
    }

    for &block in &flow.order {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        for edge in terminator.edges_mut() {
            let mut params = function.blocks[edge.block].params.iter();
            edge.args.retain(|_| params.next().is_some_and(|&param| live.contains(param)));
        }
        function.blocks[block].terminator = terminator;
    }
    for (block, data) in &mut function.blocks {
        if flow.is_reachable(block) {
            data.params.retain(|&param| live.contains(param));
            data.instructions.retain(|&value| live.contains(value));
        } else {
            *data = BlockData::default();
        }
    }
}
