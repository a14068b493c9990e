//! Finds the blocks on entry to which one value or variable is live.
//!
//! That takes a step for each such block, so for many values that all live long it would take quadratic time. The
//! caller says how many steps the answer is worth.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Block, Flow};

pub struct Liveness<'a> {
    flow: &'a Flow,
    /// How many searches there have been. Blocks are marked with that, so that no mark need be cleared.
    search: u32,
    written: SecondaryMap<Block, u32>,
    live: SecondaryMap<Block, u32>,
    found: Vec<Block>,
}

impl<'a> Liveness<'a> {
    pub fn new(flow: &'a Flow) -> Self {
        Self { flow, search: 0, written: SecondaryMap::new(), live: SecondaryMap::new(), found: Vec::new() }
    }

    /// `readers` read it before they write it, if they do. Gives up after following `budget` edges.
    pub fn find(&mut self, writers: &[Block], readers: &[Block], mut budget: usize) -> Option<&[Block]> {
        self.search += 1;
        self.found.clear();
        writers.iter().for_each(|&block| self.written[block] = self.search);
        readers.iter().for_each(|&block| self.mark(block));
        let mut done = 0;
        while let Some(&block) = self.found.get(done) {
            let sources = self.flow.predecessors(block);
            budget = budget.checked_sub(sources.len())?;
            for &from in sources {
                if self.written[from] != self.search {
                    self.mark(from);
                }
            }
            done += 1;
        }
        Some(&self.found)
    }

    /// Whether the latest search found the block.
    pub fn is_live_at(&self, block: Block) -> bool {
        self.live[block] == self.search
    }

    fn mark(&mut self, block: Block) {
        if std::mem::replace(&mut self.live[block], self.search) != self.search {
            self.found.push(block);
        }
    }
}
