//! Finds where work-items part ways, and the order in which a bundle then visits their blocks.
//!
//! This is Moll and Hack's partial linearisation (PLDI 2018). Blocks are ordered so that loops and dominated regions
//! are contiguous. The bundle always goes to the earliest block at which a lane waits, so a uniform branch stays a
//! branch. Following that rule on paper gives the set of blocks where lanes may be waiting at each step, and all else
//! is read off those sets: a join is divergent if lanes may already wait there, and a loop is if some may leave it while
//! others stay.

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{Block, Edge, Function, Terminator, Value};
use smallvec::SmallVec;

use super::likely::{self, KeptStrides, LikelyStrides};
use super::shape::{self, Divergence, Shape, Shapes, Sources};
use super::step_sets::{StepSet, StepSets};
use crate::analysis::fixpoint::{Site, Visit};
use crate::analysis::homes;
use crate::analysis::loops::{Loop, Nest};
use crate::edit::loops::canonicalise;
use crate::edit::merge_returns;

/// Each walk carries divergence once more around the loops. After this many, every branch is taken to diverge.
const MAX_WALKS: usize = 16;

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
    pub waiting: Vec<Option<StepSet>>,
    pub sets: StepSets,
    pub shapes: Shapes,
    kept_strides: KeptStrides,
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
        let steps = order(&nest, exit);
        let mut control = Self {
            homes: homes(function, &nest.flow),
            sets: StepSets::new(steps.len()),
            steps,
            nest,
            waiting: Vec::new(),
            shapes: Shapes::with_default(Shape::Uniform),
            kept_strides: sources.kept_strides.clone(),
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
        for walks in 1.. {
            control.shapes = shape::analyse(function, &control.nest.flow, sources, &control);
            if !control.walk(function, sources) {
                break;
            }
            if walks == MAX_WALKS {
                let branches = |&block: &Block| matches!(function.blocks[block].terminator, Terminator::Branch(..));
                control.branches.extend(control.nest.flow.order.iter().copied().filter(branches));
            }
        }
        control
    }

    pub fn likely_strides(&self, function: &Function) -> LikelyStrides {
        likely::analyse(function, &self.nest.flow, &self.shapes, &self.kept_strides)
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

    pub fn waiting_at(&self, block: Block) -> StepSet {
        self.waiting[self.position[block] as usize].unwrap_or_default()
    }

    /// The blocks at which others may wait while this one runs, with `None` for the end of a loop.
    pub fn waiting_elsewhere(&self, block: Block) -> impl Iterator<Item = Option<Block>> + '_ {
        self.sets.iter(self.waiting_at(block)).map(|position| match self.steps[position as usize] {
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
    fn walk(&mut self, function: &Function, sources: &Sources) -> bool {
        let mut found = false;
        self.waiting = vec![None; self.steps.len()];
        self.waiting[0] = Some(StepSet::EMPTY);
        for position in 0..self.steps.len() {
            let Some(mut waiting) = self.waiting[position] else { continue };
            let block = match self.steps[position] {
                Step::Block(block) => block,
                Step::After(this) => {
                    self.route(waiting, &self.targets_after(function, this));
                    continue;
                }
            };
            // Otherwise each of many branches that depend on the join before them would take a walk of its own.
            if found {
                self.update_shapes(function, sources, block);
            }
            if let Some(this) = self.nest.headed_by(block).filter(|&this| self.loops.contains(this)) {
                waiting = self.sets.with(waiting, self.position_after[this]);
                self.waiting[position] = Some(waiting);
            }
            // A block with no active lane is skipped.
            self.route(waiting, &[]);

            let terminator = &function.blocks[block].terminator;
            if let Terminator::Branch(condition, _) = *terminator
                && (self.shapes[condition] != Shape::Uniform || self.is_left_behind(condition, block))
            {
                self.branches.insert(block);
            }
            let together = if self.branches.contains(block) { 2 } else { 1 };
            for edges in terminator.edges().chunks(together) {
                if !self.nest.is_back_edge(block, edges[0].block) {
                    found |= self.take(block, edges, waiting);
                }
            }
        }
        found
    }

    fn update_shapes(&mut self, function: &Function, sources: &Sources, block: Block) {
        let mut shapes = std::mem::replace(&mut self.shapes, Shapes::with_default(Shape::Uniform));
        for site in Site::all_in(function, block) {
            shape::update(function, &self.nest.flow, sources, self, &mut shapes, site, Visit::Again);
        }
        self.shapes = shapes;
    }

    /// Sends lanes along these edges at once.
    fn take(&mut self, from: Block, edges: &[Edge], waiting: StepSet) -> bool {
        let targets: Positions = edges.iter().map(|edge| self.target(from, edge.block)).collect();
        let next = self.route(waiting, &targets);
        let mut found = false;
        for (edge, &target) in edges.iter().zip(&targets) {
            let is_shared = self.sets.contains(waiting, target) || matches!(edges, [a, b] if a.block == b.block);
            found |= is_shared && self.joins.insert(edge.block);
            for this in self.nest.left(from, edge.block) {
                found |= next < Some(self.position_after[this]) && self.loops.insert(this);
            }
        }
        found
    }

    /// Goes to the earliest step at which lanes wait, and notes the others there.
    fn route(&mut self, waiting: StepSet, targets: &[u32]) -> Option<u32> {
        let next = targets.iter().copied().chain(self.sets.first(waiting)).min()?;
        let later = targets.iter().filter(|&&target| target != next);
        let others = later.fold(self.sets.without(waiting, next), |set, &target| self.sets.with(set, target));
        let known = self.waiting[next as usize].get_or_insert_default();
        *known = self.sets.union(*known, others);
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
