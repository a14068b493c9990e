//! Where blocks go once their registers are allocated: empty ones nowhere, cold ones last, and a loop's test at its
//! bottom.

use regalloc2::{Block, Output};

use super::program::Program;

pub struct Layout {
    pub blocks: Vec<usize>,
    /// The indices in `blocks` at which innermost loops start, in order.
    pub loop_tops: Vec<usize>,
    /// For each block, the one that does its work: itself, unless it only jumps on.
    pub destinations: Vec<usize>,
}

impl Layout {
    pub fn new(program: &Program, allocation: &Output) -> Self {
        let destinations = destinations(program, allocation);
        let kept = (0..program.blocks.len()).filter(|&block| destinations[block] == block);
        let (cold, hot): (Vec<usize>, Vec<usize>) = kept.partition(|&block| program.blocks[block].is_cold);
        let mut layout = Self { blocks: hot.clone(), loop_tops: Vec::new(), destinations };
        layout.rotate_innermost_loops(program, &hot);
        layout.blocks.extend(cold);
        layout
    }

    /// A loop that would end in a jump is turned until it ends in the branch that leaves it.
    fn rotate_innermost_loops(&mut self, program: &Program, ascending: &[usize]) {
        let successors = |position: usize| {
            let blocks = program.blocks[ascending[position]].successors.iter();
            blocks.filter_map(|block| ascending.binary_search(&self.destinations[block.index()]).ok())
        };
        let mut previous_bottom = 0;
        for (bottom, &block) in ascending.iter().enumerate() {
            let Some(top) = successors(bottom).filter(|&top| top <= bottom).max() else { continue };
            if std::mem::replace(&mut previous_bottom, bottom) >= top {
                continue;
            }
            self.loop_tops.push(top);
            if program.blocks[block].successors.len() == 1
                && let Some(exit) = (top..bottom).rfind(|&position| successors(position).any(|to| to == bottom + 1))
            {
                self.blocks[top..=bottom].rotate_left(exit + 1 - top);
            }
        }
    }
}

fn destinations(program: &Program, allocation: &Output) -> Vec<usize> {
    let blocks = &program.blocks;
    let only_jumps = |block: usize| {
        let mut steps = allocation.block_insts_and_edits(program, Block::new(block));
        block != 0 && blocks[block].successors.len() == 1 && steps.nth(1).is_none()
    };
    let mut destinations: Vec<usize> = (0..blocks.len()).collect();
    for block in (0..blocks.len()).rev().filter(|&block| only_jumps(block)) {
        let next = blocks[block].successors[0].index();
        // An empty loop must keep one block.
        if next > block || !only_jumps(next) {
            destinations[block] = destinations[next];
        }
    }
    destinations
}
