//! Gives every loop a single entry, which all the passes on loops need.
//!
//! A cycle that is entered in several places gets a new header, which is told where to go. Nothing is copied, so the
//! function grows only by its edges.
//!
//! ```text
//! branch c, left, right    branch c, header(0), header(1)
//! left:  jump right        header(to): switch to, left, right
//! right: jump left         left:  jump header(1)
//!                          right: jump header(0)
//! ```

use ferrocl_ir::{Block, Builder, Dominators, Edge, Flow, Function, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::promote;
use crate::edit::variables::{Variable, demote};
use crate::edit::{prepend, reachable_blocks};

pub fn run(function: &mut Function) -> bool {
    if is_reducible(function) {
        return false;
    }
    let blocks = reachable_blocks(function);
    demote(function, |_, _, _| true);
    // Only edges into a cycle's entries change, and those are in no further cycle.
    let flow = Flow::new(function);
    let mut regions = vec![blocks];
    while let Some(region) = regions.pop() {
        for mut cycle in cycles(function, &region) {
            let inside: FxHashSet<Block> = cycle.iter().copied().collect();
            let is_entry = |&block: &Block| flow.predecessors(block).iter().any(|&from| !inside.contains(&from));
            let entries: Vec<Block> = cycle.iter().copied().filter(is_entry).collect();
            // Without its header, what is still a cycle is an inner loop.
            match entries[..] {
                [header] => cycle.retain(|&block| block != header),
                _ => add_header(function, &flow, &entries),
            }
            regions.push(cycle);
        }
    }
    promote::run(function);
    true
}

fn is_reducible(function: &Function) -> bool {
    let flow = Flow::new(function);
    let dominators = Dominators::new(&flow);
    flow.order.iter().all(|&block| {
        let mut retreating =
            flow.predecessors(block).iter().filter(|&&from| flow.position(from) >= flow.position(block));
        retreating.all(|&from| dominators.dominates(block, from))
    })
}

/// Routes every edge into `entries` through one new block.
fn add_header(function: &mut Function, flow: &Flow, entries: &[Block]) {
    let header = function.add_block();
    let destination = function.add_param(header, Type::I32);
    // Entries share their variables, or each one's would be live around the whole cycle.
    let (mut cases, mut pool) = (Vec::new(), FxHashMap::default());
    for (number, &entry) in entries.iter().enumerate() {
        let params = std::mem::take(&mut function.blocks[entry].params);
        let mut counts = FxHashMap::<Type, usize>::default();
        let variable_for = |&param: &Value| {
            let ty = function.ty(param);
            let rank = *counts.entry(ty).and_modify(|count| *count += 1).or_default();
            *pool.entry((ty, rank)).or_insert_with(|| Variable::new(function, ty))
        };
        let variables: Vec<Variable> = params.iter().map(variable_for).collect();
        let mut sources = flow.predecessors(entry).to_vec();
        sources.dedup();
        for from in sources {
            let mut terminator = std::mem::take(&mut function.blocks[from].terminator);
            for edge in terminator.edges_mut().iter_mut().filter(|edge| edge.block == entry) {
                let stub = function.add_block();
                let mut builder = Builder::at(function, stub);
                for (variable, &arg) in variables.iter().zip(&edge.args) {
                    variable.write(&mut builder, arg);
                }
                let number = builder.int(Type::I32, number as i64);
                builder.jump(Edge::new(header, &[number]));
                *edge = stub.into();
            }
            function.blocks[from].terminator = terminator;
        }
        // Each parameter becomes, in place, the load of its variable.
        prepend(function, entry, |builder| {
            for (&param, variable) in params.iter().zip(variables) {
                let read = variable.read(builder);
                builder.function.values[param] = builder.function.values[read].clone();
                builder.function.blocks[entry].instructions.push(param);
            }
        });
        cases.push((number as u64, entry));
    }
    Builder::at(function, header).switch(destination, &cases[1..], entries[0]);
}

/// The strongly connected components of more than one block within `region`, by Kosaraju's algorithm.
fn cycles(function: &Function, region: &[Block]) -> Vec<Vec<Block>> {
    let mut unvisited: FxHashSet<Block> = region.iter().copied().collect();
    let mut predecessors = FxHashMap::<Block, Vec<Block>>::default();
    let mut postorder = Vec::new();
    let edges = |block: Block| function.blocks[block].terminator.edges().iter();
    for &root in region {
        let mut stack = Vec::from_iter(unvisited.remove(&root).then(|| (root, edges(root))));
        while let Some((block, remaining)) = stack.last_mut() {
            let Some(edge) = remaining.next() else {
                postorder.push(*block);
                stack.pop();
                continue;
            };
            predecessors.entry(edge.block).or_default().push(*block);
            if unvisited.remove(&edge.block) {
                stack.push((edge.block, edges(edge.block)));
            }
        }
    }

    let mut assigned = FxHashSet::default();
    let mut components = Vec::new();
    for &root in postorder.iter().rev() {
        let (mut component, mut pending) = (Vec::new(), vec![root]);
        while let Some(block) = pending.pop() {
            if assigned.insert(block) {
                component.push(block);
                pending.extend(predecessors.get(&block).into_iter().flatten());
            }
        }
        if component.len() > 1 {
            components.push(component);
        }
    }
    components
}
