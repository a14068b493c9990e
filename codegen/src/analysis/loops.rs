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
    /// Those of them with an edge that leaves the loop.
    exiting: Vec<Block>,
    /// Its number in a preorder walk of the forest, and how many loops it holds, itself included.
    first: u32,
    size: u32,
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
        let mut nest = Self { flow, dominators, loops: PrimaryMap::new(), innermost: SecondaryMap::new() };
        nest.find_loops();
        nest.number_loops();
        for &block in &nest.flow.order {
            let edges = function.blocks[block].terminator.edges();
            let mut around = nest.innermost[block];
            while let Some(this) = around {
                let is_exiting = edges.iter().any(|edge| !nest.contains(this, edge.block));
                let data = &mut nest.loops[this];
                data.blocks.push(block);
                data.exiting.extend(is_exiting.then_some(block));
                around = data.parent;
            }
        }
        nest
    }

    fn find_loops(&mut self) {
        let Self { flow, dominators, loops, innermost } = self;
        // For each loop, one around it that may be further out than its parent.
        let mut shortcuts = SecondaryMap::<Loop, Option<Loop>>::new();
        for &header in flow.order.iter().rev() {
            let latches = flow.predecessors(header).iter().filter(|&&from| dominators.dominates(header, from));
            let mut pending: Vec<Block> = latches.copied().collect();
            if pending.is_empty() {
                continue;
            }
            let (blocks, exiting) = (Vec::new(), Vec::new());
            let this = loops.push(LoopData { header, parent: None, depth: 1, blocks, exiting, first: 0, size: 1 });
            innermost[header] = Some(this);
            while let Some(block) = pending.pop() {
                let Some(mut inner) = innermost[block] else {
                    innermost[block] = Some(this);
                    pending.extend(flow.predecessors(block));
                    continue;
                };
                while inner != this
                    && let Some(outer) = shortcuts[inner].replace(this)
                {
                    inner = outer;
                }
                if inner != this {
                    loops[inner].parent = Some(this);
                    loops[this].size += loops[inner].size;
                    pending.extend(flow.predecessors(loops[inner].header));
                }
            }
        }
    }

    fn number_loops(&mut self) {
        let (mut next_outermost, mut next_within) = (0, SecondaryMap::<Loop, u32>::new());
        for this in self.loops.keys().rev() {
            let parent = self.loops[this].parent;
            self.loops[this].depth += parent.map_or(0, |parent| self.loops[parent].depth);
            let next = parent.map_or(&mut next_outermost, |parent| &mut next_within[parent]);
            self.loops[this].first = *next;
            *next += self.loops[this].size;
            next_within[this] = self.loops[this].first + 1;
        }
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
        let LoopData { first, size, .. } = self.loops[this];
        self.innermost[block].is_some_and(|inner| (first..first + size).contains(&self.loops[inner].first))
    }

    /// The loops that hold `from` but not `to`, from the inside out.
    pub fn left(&self, from: Block, to: Block) -> impl Iterator<Item = Loop> + '_ {
        self.around(from).take_while(move |&this| !self.contains(this, to))
    }

    pub fn headed_by(&self, block: Block) -> Option<Loop> {
        self.innermost[block].filter(|&this| self.loops[this].header == block)
    }

    pub fn is_innermost(&self, this: Loop) -> bool {
        self.loops[this].size == 1
    }

    pub fn is_back_edge(&self, from: Block, to: Block) -> bool {
        self.flow.position(to) <= self.flow.position(from)
    }

    /// The edges that leave a loop, with their sources.
    pub fn exits<'a>(&'a self, function: &'a Function, this: Loop) -> impl Iterator<Item = (Block, &'a Edge)> + 'a {
        self.loops[this].exiting.iter().flat_map(move |&block| {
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

/// It is quicker to find than the loops themselves.
pub fn has_loops(function: &Function) -> bool {
    let flow = Flow::new(function);
    flow.order.iter().any(|&block| flow.is_header(block))
}
