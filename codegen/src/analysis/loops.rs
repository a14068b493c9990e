//! The forest of natural loops of a reducible function.

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use ferrocl_ir::{Block, Dominators, Edge, Flow, Function};

/// Inner loops have lower numbers than the loops around them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Loop(u32);
entity_impl!(Loop, "loop");

pub struct LoopData {
    pub header: Block,
    pub parent: Option<Loop>,
    /// 1 for an outermost loop.
    pub depth: u32,
    /// Inner loops' blocks included, in reverse postorder.
    pub blocks: Vec<Block>,
}

/// A function's graph, dominators and loops. It describes the function as it was when this was made.
pub struct Nest {
    pub flow: Flow,
    pub dominators: Dominators,
    pub loops: PrimaryMap<Loop, LoopData>,
    innermost: SecondaryMap<Block, Option<Loop>>,
}

impl Nest {
    pub fn new(function: &Function) -> Self {
        let flow = Flow::new(function);
        let dominators = Dominators::new(&flow);
        let mut loops = PrimaryMap::<Loop, LoopData>::new();
        let mut innermost = SecondaryMap::<Block, Option<Loop>>::new();
        for &header in flow.order.iter().rev() {
            let latches = flow.predecessors(header).iter().filter(|&&from| dominators.dominates(header, from));
            let mut pending: Vec<Block> = latches.copied().collect();
            if pending.is_empty() {
                continue;
            }
            let this = loops.push(LoopData { header, parent: None, depth: 1, blocks: Vec::new() });
            innermost[header] = Some(this);
            while let Some(block) = pending.pop() {
                let outermost = std::iter::successors(innermost[block], |&inner| loops[inner].parent).last();
                match outermost {
                    None => {
                        innermost[block] = Some(this);
                        pending.extend(flow.predecessors(block));
                    }
                    Some(inner) if inner != this => {
                        loops[inner].parent = Some(this);
                        pending.extend(flow.predecessors(loops[inner].header));
                    }
                    Some(_) => {}
                }
            }
        }
        for this in loops.keys().rev() {
            loops[this].depth += loops[this].parent.map_or(0, |parent| loops[parent].depth);
        }
        for &block in &flow.order {
            let mut around = innermost[block];
            while let Some(this) = around {
                loops[this].blocks.push(block);
                around = loops[this].parent;
            }
        }
        Self { flow, dominators, loops, innermost }
    }

    pub fn innermost(&self, block: Block) -> Option<Loop> {
        self.innermost[block]
    }

    /// The loops around a block, from the inside out.
    pub fn around(&self, block: Block) -> impl Iterator<Item = Loop> + '_ {
        std::iter::successors(self.innermost[block], |&inner| self.loops[inner].parent)
    }

    pub fn depth(&self, block: Block) -> u32 {
        self.innermost[block].map_or(0, |this| self.loops[this].depth)
    }

    pub fn contains(&self, this: Loop, block: Block) -> bool {
        self.around(block).any(|around| around == this)
    }

    /// The loops that hold `from` but not `to`, from the inside out.
    pub fn left(&self, from: Block, to: Block) -> impl Iterator<Item = Loop> + '_ {
        self.around(from).take_while(move |&this| !self.contains(this, to))
    }

    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost[block].filter(|&this| self.loops[this].header == block)
    }

    pub fn is_innermost(&self, this: Loop) -> bool {
        self.loops[this].blocks.iter().all(|&block| self.innermost[block] == Some(this))
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.flow.position(to) <= self.flow.position(from)
    }

    /// The edges that leave a loop, with their sources.
    pub fn exits<'a>(&'a self, function: &'a Function, this: Loop) -> impl Iterator<Item = (Block, &'a Edge)> + 'a {
        self.loops[this].blocks.iter().flat_map(move |&block| {
            let edges = function.blocks[block].terminator.edges().iter();
            edges.filter(move |edge| !self.contains(this, edge.block)).map(move |edge| (block, edge))
        })
    }

    /// The block that enters a loop which has been through [`crate::edit::loops::canonicalise`].
    pub fn preheader(&self, this: Loop) -> Block {
        self.flow.predecessors(self.loops[this].header)[0]
    }

    /// The block that repeats such a loop.
    pub fn latch(&self, this: Loop) -> Block {
        self.flow.predecessors(self.loops[this].header)[1]
    }
}
