//! The control-flow graph of a function's reachable blocks, and its dominator tree.

use cranelift_entity::{EntitySet, SecondaryMap};
use smallvec::SmallVec;

use crate::{Block, Function};

pub struct Flow {
    /// The reachable blocks in reverse postorder. Where it is free, a branch's first edge comes first.
    pub order: Vec<Block>,
    /// Each block's index in `order`.
    position: SecondaryMap<Block, u32>,
    predecessors: SecondaryMap<Block, SmallVec<[Block; 2]>>,
}

impl Flow {
    const UNREACHABLE: u32 = u32::MAX;

    pub fn new(function: &Function) -> Self {
        let edges = |block: Block| function.blocks[block].terminator.edges();
        let mut order = Vec::with_capacity(function.blocks.len());
        let mut seen = EntitySet::with_capacity(function.blocks.len());
        let mut stack = vec![(Function::ENTRY, edges(Function::ENTRY).iter())];
        seen.insert(Function::ENTRY);
        while let Some((block, unvisited)) = stack.last_mut() {
            match unvisited.next_back() {
                Some(edge) if seen.insert(edge.block) => stack.push((edge.block, edges(edge.block).iter())),
                Some(_) => {}
                None => {
                    order.push(*block);
                    stack.pop();
                }
            }
        }
        order.reverse();

        let mut position = SecondaryMap::with_default(Self::UNREACHABLE);
        let mut predecessors = SecondaryMap::<Block, SmallVec<_>>::new();
        position.resize(function.blocks.len());
        predecessors.resize(function.blocks.len());
        for (index, &block) in order.iter().enumerate() {
            position[block] = index as u32;
            for edge in edges(block) {
                predecessors[edge.block].push(block);
            }
        }
        Self { order, position, predecessors }
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.position[block] != Self::UNREACHABLE
    }

    pub fn position(&self, block: Block) -> u32 {
        self.position[block]
    }

    /// The source of each edge into a block, in the graph's order. A branch with both edges to it is there twice.
    pub fn predecessors(&self, block: Block) -> &[Block] {
        &self.predecessors[block]
    }
}

pub struct Dominators {
    parent: SecondaryMap<Block, Option<Block>>,
    /// Each block's number in a preorder walk of the tree, and the size of its subtree.
    interval: SecondaryMap<Block, (u32, u32)>,
    /// The tree in preorder, with siblings in the graph's order. This too is a reverse postorder of a graph
    /// whose loops each have one entry.
    pub preorder: Vec<Block>,
}

impl Dominators {
    /// Cooper, Harvey and Kennedy's iterative algorithm.
    pub fn new(flow: &Flow) -> Self {
        let mut parent = SecondaryMap::<Block, Option<Block>>::new();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &flow.order[1..] {
                // Latest first: the meeting point only rises, so each step of a long ladder is climbed once.
                let known = flow.predecessors(block).iter().rev().copied();
                let known = known.filter(|&from| from == Function::ENTRY || parent[from].is_some());
                let meeting = known.reduce(|mut a, mut b| {
                    while a != b {
                        let later = if flow.position(a) > flow.position(b) { &mut a } else { &mut b };
                        *later = parent[*later].expect("only the entry has no parent, and it comes first");
                    }
                    a
                });
                changed |= std::mem::replace(&mut parent[block], meeting) != meeting;
            }
        }

        let mut interval = SecondaryMap::<Block, (u32, u32)>::with_default((0, 1));
        for &block in flow.order.iter().rev() {
            if let Some(parent) = parent[block] {
                interval[parent].1 += interval[block].1;
            }
        }
        let mut next_child = SecondaryMap::<Block, u32>::with_default(1);
        let mut preorder = vec![Function::ENTRY; flow.order.len()];
        for &block in &flow.order {
            if let Some(parent) = parent[block] {
                interval[block].0 = interval[parent].0 + next_child[parent];
                next_child[parent] += interval[block].1;
                preorder[interval[block].0 as usize] = block;
            }
        }
        Self { parent, interval, preorder }
    }

    /// The immediate dominator.
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.parent[block]
    }

    /// Whether every path to the reachable block `b` passes the reachable block `a`. A block dominates itself.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let (first, size) = self.interval[a];
        (first..first + size).contains(&self.interval[b].0)
    }

    /// Whether a block dominates only itself.
    pub fn is_leaf(&self, block: Block) -> bool {
        self.interval[block].1 == 1
    }
}
