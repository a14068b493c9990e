//! Orders the places at which a sub-group's lanes wait for each other. Those at the earliest go on first.

use cranelift_entity::SecondaryMap;

use crate::{Block, Flow};

/// The headers of the loops around a place, outermost first, then its block, then its position there.
/// So a block comes after all that lead to it, and a loop's blocks lie together.
pub(super) type Rank = Vec<u32>;

pub(super) struct Ranks(SecondaryMap<Block, Rank>);

impl Ranks {
    pub fn new(flow: &Flow) -> Self {
        let mut ranks = SecondaryMap::<Block, Rank>::new();
        for &header in &flow.order {
            let position = flow.position(header);
            let inside = |&block: &Block| flow.position(block) >= position;
            let mut pending: Vec<Block> = flow.predecessors(header).iter().copied().filter(inside).collect();
            while let Some(block) = pending.pop() {
                if ranks[block].last() != Some(&position) {
                    ranks[block].push(position);
                    pending.extend(flow.predecessors(block).iter().copied().filter(|it| block != header && inside(it)));
                }
            }
            ranks[header].push(position);
        }
        Self(ranks)
    }

    pub fn of_instruction(&self, block: Block, index: usize) -> Rank {
        [&self.0[block][..], &[index as u32]].concat()
    }

    /// Where lanes wait that are about to start a loop's next trip.
    pub fn of_trip_end(&self, header: Block) -> Rank {
        let (_, loops) = self.0[header].split_last().expect("a rank ends in its block");
        [loops, &[u32::MAX]].concat()
    }
}
