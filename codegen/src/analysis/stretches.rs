//! Stretches of blocks that control enters at the first and leaves at the last, with only short detours between.

use cranelift_entity::EntitySet;
use ferrocl_ir::{Block, Flow, Function};

/// The most blocks between two that always run.
const LONGEST_DETOUR: usize = 8;

/// Blocks in their order, each with whether it runs just when the first does.
pub type Stretch = Vec<(Block, bool)>;

/// Each block always runs in one of them, and may be part of a detour in others.
pub fn find(function: &Function, flow: &Flow) -> Vec<Stretch> {
    let (mut stretches, mut taken) = (Vec::new(), EntitySet::new());
    for (mut position, &first) in flow.order.iter().enumerate() {
        if taken.contains(first) {
            continue;
        }
        let mut stretch = vec![(first, true)];
        while let Some(join) = next_certain(function, flow, position) {
            stretch.extend((position + 1..=join).map(|at| (flow.order[at], at == join)));
            taken.insert(flow.order[join]);
            position = join;
        }
        stretches.push(stretch);
    }
    stretches
}

/// The position of the first block that every way from this one leads to, with no loop and no other way in.
fn next_certain(function: &Function, flow: &Flow, start: usize) -> Option<usize> {
    let position = |block| flow.position(block) as usize;
    let mut furthest = start;
    for at in start..flow.order.len().min(start + LONGEST_DETOUR + 2) {
        let block = flow.order[at];
        if at > start {
            flow.predecessors(block).iter().all(|&from| (start..at).contains(&position(from))).then_some(())?;
            if at == furthest {
                return Some(at);
            }
        }
        let targets = function.blocks[block].terminator.edges().iter().map(|edge| position(edge.block));
        targets.clone().min().filter(|&nearest| nearest > at)?;
        furthest = targets.fold(furthest, usize::max);
    }
    None
}
