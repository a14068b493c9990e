//! Orders blocks for selection and register allocation, with a block of its own for each edge that may need moves.

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{Block, Edge, Flow, Function, Terminator};
use smallvec::SmallVec;

use crate::backend::loops::{self, Depths};

/// What a machine block stands for.
#[derive(Clone, Copy)]
pub enum Site {
    Block(Block),
    /// The first or second edge of a block's branch.
    Edge(Block, usize),
}

pub struct Order {
    /// A reverse postorder in which each loop lies in one piece.
    pub sites: Vec<Site>,
    pub depths: Depths,
    /// The indices in `sites`.
    pub of_block: SecondaryMap<Block, usize>,
    pub of_edge: SecondaryMap<Block, [Option<usize>; 2]>,
}

impl Order {
    pub fn new(function: &Function) -> Self {
        let flow = Flow::new(function);
        let depths = loops::depths(&flow);
        // How many loops a forward edge to the block stays in.
        let around = |block: Block| depths[block] - u32::from(flow.is_header(block));
        let blocks = deeper_first(function, |block| (around(block), depths[block]));
        let mut order = Self {
            sites: Vec::new(),
            depths: depths.clone(),
            of_block: SecondaryMap::new(),
            of_edge: SecondaryMap::new(),
        };
        let needs_site = |edge: &Edge| !edge.args.is_empty() || flow.predecessors(edge.block).len() > 1;
        let mut exits_to = SecondaryMap::<Block, Vec<Site>>::new();
        for block in blocks {
            for site in std::mem::take(&mut exits_to[block]).into_iter().chain([Site::Block(block)]) {
                order.push(site);
            }
            let Terminator::Branch(_, edges) = &function.blocks[block].terminator else { continue };
            for (side, edge) in edges.iter().enumerate().filter(|(_, edge)| needs_site(edge)) {
                let is_ahead = order.of_block[edge.block] == 0;
                if is_ahead && around(edge.block) < depths[block] {
                    exits_to[edge.block].push(Site::Edge(block, side));
                } else {
                    order.push(Site::Edge(block, side));
                }
            }
        }
        order
    }

    fn push(&mut self, site: Site) {
        match site {
            Site::Block(block) => self.of_block[block] = self.sites.len(),
            Site::Edge(block, side) => self.of_edge[block][side] = Some(self.sites.len()),
        }
        self.sites.push(site);
    }

    pub fn blocks(&self) -> impl Iterator<Item = Block> {
        self.sites.iter().filter_map(|&site| if let Site::Block(block) = site { Some(block) } else { None })
    }
}

/// A reverse postorder in which a branch's deeper successor comes first.
fn deeper_first(function: &Function, depth: impl Fn(Block) -> (u32, u32)) -> Vec<Block> {
    let successors = |block: Block| {
        let edges = function.blocks[block].terminator.edges();
        let mut successors: SmallVec<[Block; 2]> = edges.iter().map(|edge| edge.block).collect();
        successors.sort_by_key(|&successor| std::cmp::Reverse(depth(successor)));
        successors
    };
    let mut order = Vec::with_capacity(function.blocks.len());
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

#[cfg(test)]
mod tests {
    use ferrocl_ir::{Builder, Type};

    use super::*;

    #[test]
    fn a_loop_that_leaves_straight_for_the_next_lies_in_one_piece() {
        let mut function = Function::declare("loops", vec![Type::BOOL], Type::VOID);
        let builder = &mut Builder::define(&mut function);
        let (is_done, blocks) = (builder.param(0), [(); 5].map(|()| builder.add_block()));
        builder.jump(blocks[0]);
        for first in [0, 2] {
            builder.switch_to(blocks[first]);
            builder.branch(is_done, blocks[first + 2], blocks[first + 1]);
            builder.switch_to(blocks[first + 1]);
            builder.jump(blocks[first]);
        }
        builder.switch_to(blocks[4]);
        builder.ret(None);
        assert_eq!(Vec::from_iter(Order::new(&function).blocks().skip(1)), blocks);
    }
}
