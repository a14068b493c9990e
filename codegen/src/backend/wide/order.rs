//! Orders blocks so that each loop lies in one piece. The register allocator tells loop depth from that alone.

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{Block, Flow, Function};
use smallvec::SmallVec;

/// A reverse postorder in which a branch's deeper successor comes first.
pub fn order(function: &Function, flow: &Flow) -> Vec<Block> {
    let depth = loop_depths(flow);
    let successors = |block: Block| {
        let edges = function.blocks[block].terminator.edges();
        let mut successors: SmallVec<[Block; 2]> = edges.iter().map(|edge| edge.block).collect();
        successors.sort_by_key(|&successor| std::cmp::Reverse(depth[successor]));
        successors
    };
    let mut order = Vec::with_capacity(flow.order.len());
    let mut seen = EntitySet::with_capacity(function.blocks.len());
    let mut stack = vec![(Function::ENTRY, successors(Function::ENTRY))];
    while let Some((block, unvisited)) = stack.last_mut() {
        match unvisited.pop() {
            Some(next) if seen.insert(next) => stack.push((next, successors(next))),
            Some(_) => {}
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

fn loop_depths(flow: &Flow) -> SecondaryMap<Block, u32> {
    let mut depth = SecondaryMap::<Block, u32>::new();
    let mut latest_header = SecondaryMap::<Block, Option<Block>>::new();
    for &header in &flow.order {
        let is_after_header = |block: &&Block| flow.position(**block) >= flow.position(header);
        let mut pending: Vec<Block> = flow.predecessors(header).iter().filter(is_after_header).copied().collect();
        while let Some(block) = pending.pop() {
            if latest_header[block].replace(header) != Some(header) {
                depth[block] += 1;
                pending.extend(flow.predecessors(block).iter().filter(is_after_header));
            }
        }
    }
    depth
}
