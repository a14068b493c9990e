//! The dominator tree, by Lengauer and Tarjan's simple algorithm (TOPLAS 1979), which no shape of graph makes slow.

use cranelift_entity::{EntityRef, SecondaryMap};

use crate::{Block, Flow, Function};

pub struct Dominators {
    nodes: SecondaryMap<Block, Node>,
    /// The tree in preorder, with siblings in the graph's order. This too is a reverse postorder of a graph
    /// whose loops each have one entry.
    pub preorder: Vec<Block>,
}

#[derive(Clone, Copy)]
struct Node {
    parent: Option<Block>,
    /// The block's index in `preorder`, and the size of its subtree.
    first: u32,
    size: u32,
}

impl Dominators {
    pub fn new(flow: &Flow) -> Self {
        let mut nodes = SecondaryMap::with_default(Node { parent: None, first: 0, size: 1 });
        nodes.resize(flow.block_count());
        for (&(block, _), vertex) in flow.found.iter().zip(Search::run(flow)).skip(1) {
            nodes[block].parent = Some(flow.found[vertex.dominator].0);
        }

        // Until its parent has a place, `first` is the distance from a block to the end of its parent's subtree.
        for &block in flow.order.iter().rev() {
            if let Some(parent) = nodes[block].parent {
                nodes[parent].size += nodes[block].size;
                nodes[block].first = nodes[parent].size - 1;
            }
        }
        let mut preorder = vec![Function::ENTRY; flow.order.len()];
        for &block in &flow.order {
            if let Some(parent) = nodes[block].parent {
                nodes[block].first = nodes[parent].first + nodes[parent].size - nodes[block].first;
                preorder[nodes[block].first as usize] = block;
            }
        }
        Self { nodes, preorder }
    }

    /// The immediate dominator.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block].parent
    }

    /// Whether every path to the reachable block `b` passes the reachable block `a`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let Node { first, size, .. } = self.nodes[a];
        (first..first + size).contains(&self.nodes[b].first)
    }

    /// Whether a block dominates only itself.
    pub fn is_leaf(&self, block: Block) -> bool {
        self.nodes[block].size == 1
    }
}

/// Here a block goes by its index in [`Flow::found`].
struct Vertex {
    semidominator: usize,
    dominator: usize,
    /// A block above it in the search, and the block with the least semidominator on the way there.
    ancestor: usize,
    least: usize,
    /// The list of the blocks whose semidominator it is. The entry is in no list, so zero ends one.
    first_waiting: usize,
    next_waiting: usize,
}

struct Search {
    vertices: Vec<Vertex>,
    path: Vec<usize>,
}

impl Search {
    fn run(flow: &Flow) -> Vec<Vertex> {
        let mut numbers = vec![0; flow.block_count()];
        let vertex = |(number, &(block, parent)): (usize, &(Block, u32))| {
            numbers[block.index()] = number;
            let ancestor = parent as usize;
            Vertex { semidominator: number, dominator: 0, ancestor, least: number, first_waiting: 0, next_waiting: 0 }
        };
        let mut search = Self { vertices: flow.found.iter().enumerate().map(vertex).collect(), path: Vec::new() };
        for (this, &(block, parent)) in flow.found.iter().enumerate().skip(1).rev() {
            let mut semidominator = this;
            for from in flow.predecessors(block) {
                let least = search.least_above(numbers[from.index()], this + 1);
                semidominator = semidominator.min(search.vertices[least].semidominator);
            }
            let vertices = &mut search.vertices;
            vertices[this].semidominator = semidominator;
            vertices[this].next_waiting = std::mem::replace(&mut vertices[semidominator].first_waiting, this);
            search.settle_waiting(parent as usize, this);
        }

        let mut vertices = search.vertices;
        for this in 1..vertices.len() {
            if vertices[this].dominator != vertices[this].semidominator {
                vertices[this].dominator = vertices[vertices[this].dominator].dominator;
            }
        }
        vertices
    }

    /// Gives each block that waits at `parent` its dominator, or another block that has the same one.
    fn settle_waiting(&mut self, parent: usize, done: usize) {
        let mut waiting = std::mem::take(&mut self.vertices[parent].first_waiting);
        while waiting != 0 {
            let least = self.least_above(waiting, done);
            let is_bypassed = self.vertices[least].semidominator < parent;
            self.vertices[waiting].dominator = if is_bypassed { least } else { parent };
            waiting = self.vertices[waiting].next_waiting;
        }
    }

    /// The one with the least semidominator among a block and those above it from `done` on. Shortens the way up.
    fn least_above(&mut self, start: usize, done: usize) -> usize {
        let (vertices, mut top) = (&mut self.vertices, start);
        while vertices[top].ancestor >= done {
            self.path.push(top);
            top = vertices[top].ancestor;
        }
        while let Some(below) = self.path.pop() {
            if vertices[vertices[top].least].semidominator < vertices[vertices[below].least].semidominator {
                vertices[below].least = vertices[top].least;
            }
            vertices[below].ancestor = vertices[top].ancestor;
            top = below;
        }
        vertices[start].least
    }
}
