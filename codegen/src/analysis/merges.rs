//! Finds the blocks at which different values of a variable meet on their way to a read.
//!
//! Those are in the iterated dominance frontier of its writes (Cytron and others, TOPLAS 1991). In a ladder, though,
//! that holds the one join with an edge from every arm for each arm's variables. So the search stops where the variable
//! is dead, as far as that can be told in time proportional to its accesses.

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Block, Dominators, Flow};
use smallvec::SmallVec;

use super::liveness::Liveness;

/// How many edges are followed for each access to find where exactly a variable is live.
const EDGES_PER_ACCESS: usize = 16;
/// Frontiers are given up past this average size.
const MAX_FRONTIER: usize = 32;

/// The blocks that access a variable, each list in the dominator tree's preorder.
#[derive(Default)]
pub struct Accesses {
    pub writers: SmallVec<[Block; 4]>,
    /// Those that read it without having written it.
    pub readers: SmallVec<[Block; 4]>,
}

type Frontiers = SecondaryMap<Block, SmallVec<[Block; 4]>>;

pub struct Merges<'a> {
    flow: &'a Flow,
    dominators: &'a Dominators,
    liveness: Liveness<'a>,
    frontiers: OnceCell<Option<Frontiers>>,
    earliest_reached: OnceCell<SecondaryMap<Block, Option<u32>>>,
    /// How many searches there have been, and the latest that came to each block.
    search: u32,
    seen: SecondaryMap<Block, u32>,
}

impl<'a> Merges<'a> {
    pub fn new(flow: &'a Flow, dominators: &'a Dominators) -> Self {
        let (frontiers, earliest_reached, liveness) = (OnceCell::new(), OnceCell::new(), Liveness::new(flow));
        Self { flow, dominators, liveness, frontiers, earliest_reached, search: 0, seen: SecondaryMap::new() }
    }

    /// It may list more blocks than are needed.
    pub fn of(&mut self, Accesses { writers, readers }: &Accesses) -> Vec<Block> {
        let (flow, dominators) = (self.flow, self.dominators);
        let (Some(&first), Some(&last)) = (readers.first(), readers.last()) else { return Vec::new() };
        let is_above = |above, block| above != block && dominators.dominates(above, block);
        // Nothing gets past a write that dominates every read.
        let scope = writers.iter().copied().rfind(|&writer| is_above(writer, first) && is_above(writer, last));
        let is_in_scope = |block: Block| scope.is_none_or(|scope| is_above(scope, block));
        let mut pending = Vec::from_iter(writers.iter().copied().filter(|&writer| is_in_scope(writer)));
        if pending.is_empty() {
            return pending;
        }

        let Some(frontiers) = self.frontiers.get_or_init(|| frontiers(flow, dominators)) else {
            let live = self.liveness.find(writers, readers, usize::MAX).unwrap_or_default();
            return live.iter().copied().filter(|&block| flow.predecessors(block).len() > 1).collect();
        };
        let budget = EDGES_PER_ACCESS * (writers.len() + readers.len());
        let is_exact = self.liveness.find(writers, readers, budget).is_some();
        let last_read = readers.iter().map(|&reader| flow.position(reader)).max();
        let may_be_live = |block: Block| match is_exact {
            true => self.liveness.is_live_at(block),
            false => {
                is_in_scope(block) && self.earliest_reached.get_or_init(|| earliest_reached(flow))[block] <= last_read
            }
        };

        self.search += 1;
        let mut merges = Vec::new();
        while let Some(block) = pending.pop() {
            for &join in &frontiers[block] {
                if std::mem::replace(&mut self.seen[join], self.search) != self.search && may_be_live(join) {
                    merges.push(join);
                    pending.push(join);
                }
            }
        }
        merges
    }
}

fn frontiers(flow: &Flow, dominators: &Dominators) -> Option<Frontiers> {
    let (mut frontiers, mut budget) = (Frontiers::new(), MAX_FRONTIER * flow.order.len());
    for &join in &flow.order {
        for &from in flow.predecessors(join) {
            let mut runner = Some(from);
            while let Some(block) = runner.filter(|&block| Some(block) != dominators.parent(join))
                && frontiers[block].last() != Some(&join)
            {
                budget = budget.checked_sub(1)?;
                frontiers[block].push(join);
                runner = dominators.parent(block);
            }
        }
    }
    Some(frontiers)
}

/// For each block, the least position among the blocks that can be reached from it.
fn earliest_reached(flow: &Flow) -> SecondaryMap<Block, Option<u32>> {
    let (mut earliest, mut pending) = (SecondaryMap::<Block, Option<u32>>::new(), Vec::new());
    for (&target, position) in flow.order.iter().zip(0..) {
        pending.push(target);
        while let Some(block) = pending.pop() {
            if earliest[block].is_none() {
                earliest[block] = Some(position);
                pending.extend(flow.predecessors(block));
            }
        }
    }
    earliest
}
