//! Cuts a kernel into regions at its barriers, whatever its control flow.
//!
//! A region is all that a work-item can run from where it resumes until its next barrier or its return. Where the group
//! provably moves together there is a region for each barrier, and the group keeps one resume point. Otherwise one
//! region holds every barrier's continuation, and each work-item keeps a resume point of its own. Where conditional
//! barriers would put much code into many regions, a group that moves together also stops where their paths join.
//!
//! The kernel's slots must have their places. Afterwards no region has a barrier, and what is live across one is passed
//! as [`super::kept`] decides.
//!
//! ```text
//! x = load a[id]    region 0:  x = load a[id];  store private[lane], x
//! barrier           region 1:  x = load private[lane];  store b[id], x
//! store b[id], x
//! ```

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{Block, Builder, Flow, Function, Op, Value};
use rustc_hash::FxHashSet;

use super::kept::Kept;
use super::private::PrivateBlock;
use super::region::{Input, Region};
use super::splitter::Splitter;
use crate::abi::Tile;
use crate::analysis::size;
use crate::analysis::spin::may_spin;
use crate::edit::{Rewrite, rewrite};
use crate::error::Error;
use crate::optimise::{Facts, Runner};
use crate::vectorise::control::Control;
use crate::vectorise::likely::{self, KeptStrides};
use crate::vectorise::{Shape, Sources, shape};

/// Regions overlap where barriers are conditional. Together they may have this many copies of the kernel, and so many
/// instructions more.
const MAX_COPIES: usize = 8;
const FREE_INSTRUCTIONS: usize = 10_000;

/// How far a group's work-items keep in step.
#[derive(Clone, Copy, PartialEq)]
pub enum Cohesion {
    Together,
    /// Those that have not returned are together.
    SomeReturn,
    Apart,
}

/// The two halves of a block that had a barrier. `before` ends in a jump to `after`.
#[derive(Clone, Copy)]
pub struct Barrier {
    pub before: Block,
    pub after: Block,
}

/// The first region is where the kernel starts. `tile` is that of the bundles which the regions are yet to be made for.
pub fn split(kernel: Region, tile: Tile, private: &mut PrivateBlock, passes: Runner) -> Result<Vec<Region>, Error> {
    if kernel.function.instructions().all(|value| *kernel.function.op(value) != Op::Barrier) {
        return Ok(vec![kernel]);
    }
    let Region { function: mut item, inputs, .. } = kernel;

    let shape = |input: &Input| if matches!(input, Input::Argument(_)) { Shape::Uniform } else { Shape::Varying };
    let sources = Sources::of_group(&item, inputs.iter().map(shape).collect(), passes.facts);
    let mut barriers = cut(&mut item, &Op::Barrier);
    let mut control = Control::analyse(&mut item, &sources);
    let (cohesion, joins) = Stops::new(&item, &control, &barriers).choose(passes.facts);
    if !joins.is_empty() {
        cut_at_starts(&mut item, &joins, &mut barriers);
        control = Control::analyse(&mut item, &sources);
    }
    let is_settled = |value: Value| !control.is_in_divergent_loop(control.homes[value]);
    let is_uniform =
        |value: Value| cohesion != Cohesion::Apart && is_settled(value) && control.shapes[value] == Shape::Uniform;
    let resumptions: Vec<Block> = barriers.iter().map(|barrier| barrier.after).collect();
    let in_bundle = (tile.width() > 1).then(|| {
        let sources = sources.within(inputs.iter().map(|input| input.shape()).collect(), tile);
        shape::analyse(&item, &control.nest.flow, &sources, &control)
    });
    // A bundle's first work-item speaks for the others only if it cannot have returned.
    let exact = in_bundle.as_ref().filter(|_| cohesion == Cohesion::Together);
    let shape = |value: Value| exact.filter(|_| is_settled(value)).map_or(Shape::Varying, |all| all[value]);
    let likely = in_bundle.as_ref().map(|it| likely::analyse(&item, &control.nest.flow, it, &KeptStrides::default()));
    let kept = Kept::find(&item, &resumptions, is_uniform, shape);

    passes.make_room(kept.at.values().map(Vec::len).sum())?;
    let splitter = Splitter::new(item, barriers, kept, cohesion, private);
    let per_region = if cohesion == Cohesion::Apart { resumptions.len() } else { 1 };
    let entries = std::iter::once(&[][..]).chain(resumptions.chunks(per_region));
    let kept_strides = likely.map(|likely| splitter.kept_strides(&likely)).unwrap_or_default();
    let region = |entries| splitter.region(entries, inputs.clone(), passes);
    entries.map(|entries| Ok(Region { kept_strides: kept_strides.clone(), ..region(entries)? })).collect()
}

/// Ends a block in place of each instruction that is a `stop`.
pub(super) fn cut(function: &mut Function, stop: &Op) -> Vec<Barrier> {
    let mut barriers = Vec::new();
    rewrite(function, |builder, instruction| {
        if builder.function.op(instruction) != stop {
            return Rewrite::Keep;
        }
        let barrier = Barrier { before: builder.block, after: builder.add_block() };
        builder.jump(barrier.after);
        builder.switch_to(barrier.after);
        barriers.push(barrier);
        Rewrite::Remove
    });
    barriers
}

fn cut_at_starts(function: &mut Function, blocks: &[Block], barriers: &mut Vec<Barrier>) {
    let mut second_halves = SecondaryMap::<Block, Option<Block>>::new();
    let cut = |&before: &Block| {
        let after = *second_halves[before].insert(function.add_block());
        function.blocks[after].instructions = std::mem::take(&mut function.blocks[before].instructions);
        function.blocks[after].terminator = std::mem::take(&mut function.blocks[before].terminator);
        Builder::at(function, before).jump(after);
        Barrier { before, after }
    };
    let added: Vec<Barrier> = blocks.iter().map(cut).collect();
    for barrier in barriers.iter_mut() {
        barrier.before = second_halves[barrier.before].unwrap_or(barrier.before);
    }
    barriers.extend(added);
}

/// Where a group must stop, and where else it may.
struct Stops<'a> {
    function: &'a Function,
    control: &'a Control,
    barriers: &'a [Barrier],
    before_a_barrier: FxHashSet<Block>,
}

impl<'a> Stops<'a> {
    fn new(function: &'a Function, control: &'a Control, barriers: &'a [Barrier]) -> Self {
        let before_a_barrier = leading_to(&control.nest.flow, barriers.iter().map(|it| it.before).collect());
        Self { function, control, barriers, before_a_barrier }
    }

    /// Also gives the blocks at whose starts the group stops although they have no barrier.
    fn choose(&self, facts: Facts) -> (Cohesion, Vec<Block>) {
        let apart = (Cohesion::Apart, Vec::new());
        if !self.barriers.iter().all(|barrier| self.are_the_others_leaving(barrier.before)) {
            return apart;
        }
        let is_together = self.barriers.iter().all(|barrier| self.control.waiting_at(barrier.before).is_empty());
        let cohesion = if is_together { Cohesion::Together } else { Cohesion::SomeReturn };
        if !self.overlap_too_much(&[]) {
            return (cohesion, Vec::new());
        }
        // A work-item that waits for another would keep that one from passing a new stop.
        if may_spin(self.function, facts.pointees) {
            return apart;
        }
        let joins = self.joins_of_regions(|block| match cohesion {
            Cohesion::Together => self.control.waiting_at(block).is_empty(),
            _ => self.before_a_barrier.contains(&block) && self.are_the_others_leaving(block),
        });
        if self.overlap_too_much(&joins) { apart } else { (cohesion, joins) }
    }

    /// Work-items that wait for the end of a loop may be on their way to any barrier.
    fn are_the_others_leaving(&self, block: Block) -> bool {
        self.control.waiting_elsewhere(block).all(|other| other.is_some_and(|it| !self.before_a_barrier.contains(&it)))
    }

    /// The first blocks at which the group may stop after the paths of several regions have met.
    fn joins_of_regions(&self, may_stop: impl Fn(Block) -> bool) -> Vec<Block> {
        let nest = &self.control.nest;
        // The entry of the one region that a block is in.
        let mut owners = SecondaryMap::<Block, Option<Block>>::new();
        let mut repeats_a_barrier = EntitySet::new();
        owners[Function::ENTRY] = Some(Function::ENTRY);
        for barrier in self.barriers {
            owners[barrier.after] = Some(barrier.after);
            repeats_a_barrier.extend(nest.around(barrier.after).map(|this| nest.loops[this].header));
        }
        let mut joins = Vec::new();
        for &block in &nest.flow.order {
            if owners[block].is_some() {
                continue;
            }
            let sources = nest.flow.predecessors(block).iter().filter(|&&from| !nest.is_back_edge(from, block));
            let common = sources.map(|&from| owners[from]).reduce(|one, other| one.filter(|_| one == other)).flatten();
            owners[block] = common.filter(|_| !repeats_a_barrier.contains(block));
            // One that only passes on to a barrier or returns costs nothing to copy.
            let data = &self.function.blocks[block];
            let is_last = data.terminator.edges().iter().all(|edge| owners[edge.block] == Some(edge.block));
            if owners[block].is_none() && !(is_last && data.instructions.is_empty()) && may_stop(block) {
                owners[block] = Some(block);
                joins.push(block);
            }
        }
        joins
    }

    fn overlap_too_much(&self, joins: &[Block]) -> bool {
        let mut entries = EntitySet::new();
        entries.extend(self.barriers.iter().map(|barrier| barrier.after).chain(joins.iter().copied()));
        let mut budget = MAX_COPIES * size(self.function, self.function.blocks.keys()) + FREE_INSTRUCTIONS;
        let mut last_region = SecondaryMap::<Block, Option<Block>>::new();
        for entry in entries.iter() {
            let mut pending = vec![entry];
            while let Some(block) = pending.pop() {
                if last_region[block].replace(entry) != Some(entry) {
                    let Some(left) = budget.checked_sub(size(self.function, [block])) else { return true };
                    budget = left;
                    let targets = self.function.blocks[block].terminator.edges().iter().map(|edge| edge.block);
                    pending.extend(targets.filter(|&target| !entries.contains(target)));
                }
            }
        }
        false
    }
}

/// The blocks from which one of these can be reached.
fn leading_to(flow: &Flow, mut pending: Vec<Block>) -> FxHashSet<Block> {
    let mut found = FxHashSet::default();
    while let Some(block) = pending.pop() {
        if found.insert(block) {
            pending.extend(flow.predecessors(block));
        }
    }
    found
}
