//! The control-flow graph of a function's reachable blocks.

use cranelift_entity::EntityRef;

use crate::{Block, Function};

pub struct Flow {
    /// The reachable blocks in reverse postorder. Where it is free, a branch's first edge comes first.
    pub order: Vec<Block>,
    /// The same in the order in which the search found them, each with the index of the one that led to it.
    pub(crate) found: Vec<(Block, u32)>,
    places: Vec<Place>,
    /// Those of one block lie together.
    predecessors: Vec<Block>,
}

#[derive(Clone, Copy)]
struct Place {
    /// The block's index in `order`.
    position: u32,
    /// Where its predecessors start, and how many there are.
    first: u32,
    count: u32,
}

impl Place {
    const UNREACHABLE: Self = Self { position: u32::MAX, first: 0, count: 0 };
}

impl Flow {
    pub fn new(function: &Function) -> Self {
        let edges = |block: Block| function.blocks[block].terminator.edges();
        let mut places = vec![Place::UNREACHABLE; function.blocks.len()];
        let (mut order, mut found) = (Vec::with_capacity(places.len()), Vec::with_capacity(places.len()));
        let mut stack = vec![(0, edges(Function::ENTRY).iter())];
        found.push((Function::ENTRY, 0));
        while let Some((index, unvisited)) = stack.last_mut() {
            let Some(edge) = unvisited.next_back() else {
                order.push(found[*index as usize].0);
                stack.pop();
                continue;
            };
            let place = &mut places[edge.block.index()];
            place.count += 1;
            if place.count == 1 && edge.block != Function::ENTRY {
                found.push((edge.block, *index));
                stack.push((found.len() as u32 - 1, edges(edge.block).iter()));
            }
        }
        order.reverse();

        let mut total = 0;
        for (&block, position) in order.iter().zip(0..) {
            let place = &mut places[block.index()];
            (*place, total) = (Place { position, first: total, count: 0 }, total + place.count);
        }
        let mut predecessors = vec![Function::ENTRY; total as usize];
        for &block in &order {
            for edge in edges(block) {
                let place = &mut places[edge.block.index()];
                predecessors[(place.first + place.count) as usize] = block;
                place.count += 1;
            }
        }
        Self { order, found, places, predecessors }
    }

    /// A block that was added later is not reachable.
    fn place(&self, block: Block) -> Place {
        self.places.get(block.index()).copied().unwrap_or(Place::UNREACHABLE)
    }

    pub(crate) fn block_count(&self) -> usize {
        self.places.len()
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.position(block) != Place::UNREACHABLE.position
    }

    #[inline]
    pub fn position(&self, block: Block) -> u32 {
        self.place(block).position
    }

    /// The source of each edge into a block, in the graph's order. A branch with both edges to it is there twice.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Block] {
        let Place { first, count, .. } = self.place(block);
        &self.predecessors[first as usize..][..count as usize]
    }

    /// Whether an edge leads back to a block.
    pub fn is_header(&self, block: Block) -> bool {
        self.predecessors(block).last().is_some_and(|&last| self.position(last) >= self.position(block))
    }
}
