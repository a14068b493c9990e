//! Finds where work-items part ways, and the order in which a bundle then visits their blocks.
//!
//! This is Moll and Hack's partial linearisation (PLDI 2018). Blocks are ordered so that loops and dominated regions
//! are contiguous. The bundle always goes to the earliest block at which a lane waits, so a uniform branch stays a
//! branch. Following that rule on paper gives the set of blocks where lanes may be waiting at each step, and all else
//! is read off those sets: a join is divergent if lanes may already wait there, and a loop is if some may leave it while
//! others stay.

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{Block, Builder, Edge, Function, Terminator, Type, Value};
use smallvec::SmallVec;

use super::shape::{self, Divergence, Shape, Shapes, Sources};
use crate::analysis::homes;
use crate::analysis::loops::{Loop, Nest};
use crate::edit::loops::canonicalise;
use crate::edit::reachable_blocks;

#[derive(Clone, Copy)]
pub enum Step {
    Block(Block),
    /// Where the lanes that have left a divergent loop wait for the rest.
    After(Loop),
}

/// Indices into [`Control::steps`].
pub type Positions = SmallVec<[u32; 4]>;

pub struct Control {
    pub nest: Nest,
    pub homes: SecondaryMap<Value, Block>,
    pub steps: Vec<Step>,
    /// For each step, the later ones at which lanes may be waiting while it runs. `None` if it never runs.
    pub waiting: Vec<Option<Positions>>,
    pub shapes: Shapes,
    position: SecondaryMap<Block, u32>,
    position_after: SecondaryMap<Loop, u32>,
    branches: EntitySet<Block>,
    joins: EntitySet<Block>,
    loops: EntitySet<Loop>,
}

impl Control {
    /// Also gives the function canonical loops and one return.
    pub fn analyse(function: &mut Function, sources: &Sources) -> Self {
        let exit = merge_returns(function);
        let nest = canonicalise(function);
        let mut control = Self {
            homes: homes(function, &nest.flow),
            steps: order(&nest, exit),
            nest,
            waiting: Vec::new(),
            shapes: Shapes::with_default(Shape::Uniform),
            position: SecondaryMap::new(),
            position_after: SecondaryMap::new(),
            branches: EntitySet::new(),
            joins: EntitySet::new(),
            loops: EntitySet::new(),
        };
        for (&step, position) in control.steps.iter().zip(0..) {
            match step {
                Step::Block(block) => control.position[block] = position,
                Step::After(this) => control.position_after[this] = position,
            }
        }
        loop {
            control.shapes = shape::analyse(function, &control.nest.flow, sources, &control);
            if !control.walk(function) {
                return control;
            }
        }
    }

    pub fn position(&self, block: Block) -> u32 {
        self.position[block]
    }

    pub fn is_divergent_branch(&self, block: Block) -> bool {
        self.branches.contains(block)
    }

    pub fn is_divergent_loop(&self, this: Loop) -> bool {
        self.loops.contains(this)
    }

    pub fn is_in_divergent_loop(&self, block: Block) -> bool {
        self.nest.around(block).any(|this| self.loops.contains(this))
    }

    pub fn waiting_at(&self, block: Block) -> &[u32] {
        self.waiting[self.position[block] as usize].as_deref().unwrap_or_default()
    }

    /// The blocks at which others may wait while this one runs, with `None` for the end of a loop.
    pub fn waiting_elsewhere(&self, block: Block) -> impl Iterator<Item = Option<Block>> + '_ {
        self.waiting_at(block).iter().map(|&position| match self.steps[position as usize] {
            Step::Block(block) => Some(block),
            Step::After(_) => None,
        })
    }

    /// Where lanes that take a forward edge wait next.
    pub fn target(&self, from: Block, to: Block) -> u32 {
        self.target_outside(self.nest.left(from, to), to)
    }

    fn target_outside(&self, mut left: impl Iterator<Item = Loop>, to: Block) -> u32 {
        left.find(|&this| self.loops.contains(this)).map_or(self.position[to], |this| self.position_after[this])
    }

    /// Where the lanes that have left a loop wait next.
    pub fn targets_after(&self, function: &Function, this: Loop) -> Positions {
        let header = self.nest.loops[this].header;
        let exits = self.nest.exits(function, this);
        exits.map(|(_, edge)| self.target_outside(self.nest.left(header, edge.block).skip(1), edge.block)).collect()
    }

    /// Follows the bundle through the steps. Says whether that showed more divergence than was known.
    fn walk(&mut self, function: &Function) -> bool {
        let mut found = false;
        self.waiting = vec![None; self.steps.len()];
        self.waiting[0] = Some(Positions::new());
        for (position, step) in self.steps.clone().into_iter().enumerate() {
            let Some(mut waiting) = self.waiting[position].clone() else { continue };
            let block = match step {
                Step::Block(block) => block,
                Step::After(this) => {
                    self.route(&waiting, &self.targets_after(function, this));
                    continue;
                }
            };
            if let Some(this) = self.nest.headed_by(block).filter(|&this| self.loops.contains(this)) {
                waiting = union(&waiting, &[self.position_after[this]]);
                self.waiting[position] = Some(waiting.clone());
            }
            // A block with no active lane is skipped.
            self.route(&waiting, &[]);

            let terminator = &function.blocks[block].terminator;
            if let Terminator::Branch(condition, _) = *terminator
                && (self.shapes[condition] != Shape::Uniform || self.is_left_behind(condition, block))
            {
                self.branches.insert(block);
            }
            let together = if self.branches.contains(block) { 2 } else { 1 };
            for edges in terminator.edges().chunks(together) {
                if !self.nest.is_back_edge(block, edges[0].block) {
                    found |= self.take(block, edges, &waiting);
                }
            }
        }
        found
    }

    /// Sends lanes along these edges at once.
    fn take(&mut self, from: Block, edges: &[Edge], waiting: &[u32]) -> bool {
        let targets: Positions = edges.iter().map(|edge| self.target(from, edge.block)).collect();
        let next = self.route(waiting, &targets);
        let mut found = false;
        for (edge, &target) in edges.iter().zip(&targets) {
            let is_shared = waiting.contains(&target) || matches!(edges, [a, b] if a.block == b.block);
            found |= is_shared && self.joins.insert(edge.block);
            for this in self.nest.left(from, edge.block) {
                found |= next < Some(self.position_after[this]) && self.loops.insert(this);
            }
        }
        found
    }

    /// Goes to the earliest step at which lanes wait, and notes the others there.
    fn route(&mut self, waiting: &[u32], targets: &[u32]) -> Option<u32> {
        let all = union(waiting, targets);
        let (&next, others) = all.split_first()?;
        let known = self.waiting[next as usize].get_or_insert_default();
        *known = union(known, others);
        Some(next)
    }
}

impl Divergence for Control {
    fn is_join(&self, block: Block) -> bool {
        self.joins.contains(block)
    }

    fn is_left_behind(&self, value: Value, user: Block) -> bool {
        self.nest.left(self.homes[value], user).any(|this| self.loops.contains(this))
    }
}

/// Ascending and distinct.
fn union(a: &[u32], b: &[u32]) -> Positions {
    let mut all: Positions = a.iter().chain(b).copied().collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// Makes one empty block the only one that returns.
fn merge_returns(function: &mut Function) -> Block {
    let blocks = reachable_blocks(function);
    let exit = function.add_block();
    let result = (function.result != Type::VOID).then(|| function.add_param(exit, function.result));
    Builder::at(function, exit).ret(result);
    for block in blocks {
        if let Terminator::Return(value) = function.blocks[block].terminator {
            Builder::at(function, block).jump(Edge::new(exit, value.as_slice()));
        }
    }
    exit
}

/// The dominator tree in preorder, except that what follows a loop comes after all of it, and the exit comes last.
fn order(nest: &Nest, exit: Block) -> Vec<Step> {
    let mut children = SecondaryMap::<Block, SmallVec<[Block; 2]>>::new();
    let mut following = SecondaryMap::<Loop, SmallVec<[Block; 2]>>::new();
    for &block in nest.flow.order.iter().filter(|&&block| block != exit) {
        let Some(parent) = nest.dominators.parent(block) else { continue };
        match nest.left(parent, block).last() {
            Some(outermost) => following[outermost].push(block),
            None => children[parent].push(block),
        }
    }
    let (mut steps, mut pending) = (Vec::new(), vec![Step::Block(Function::ENTRY)]);
    while let Some(step) = pending.pop() {
        steps.push(step);
        let next = match step {
            Step::Block(block) => {
                pending.extend(nest.headed_by(block).map(Step::After));
                &children[block]
            }
            Step::After(this) => &following[this],
        };
        pending.extend(next.iter().rev().map(|&block| Step::Block(block)));
    }
    steps.extend(nest.flow.is_reachable(exit).then_some(Step::Block(exit)));
    steps
}
