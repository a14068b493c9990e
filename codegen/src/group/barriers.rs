//! Cuts a kernel into regions at its barriers, whatever its control flow.
//!
//! A region is all that a work-item can run from where it resumes until its next barrier or its return. Where the group
//! provably moves together there is a region for each barrier, and the group keeps one resume point. Otherwise one
//! region holds every barrier's continuation, and each work-item keeps a resume point of its own. The kernel's slots
//! must have their places. Afterwards no region has a barrier, and what is live across one is passed as [`super::kept`]
//! decides.
//!
//! ```text
//! x = load a[id]    region 0:  x = load a[id];  store private[lane], x
//! barrier           region 1:  x = load private[lane];  store b[id], x
//! store b[id], x
//! ```

use ferrocl_ir::{Block, Flow, Function, Op, Value};
use rustc_hash::FxHashSet;

use super::kept::Kept;
use super::private::PrivateBlock;
use super::region::{Input, Region};
use super::splitter::Splitter;
use crate::abi::Tile;
use crate::analysis::{reach, size};
use crate::edit::{Rewrite, rewrite};
use crate::error::Error;
use crate::optimise::Runner;
use crate::vectorise::control::Control;
use crate::vectorise::{Shape, Sources, shape};

/// Regions overlap where barriers are conditional. Past this many copies of the kernel, they are merged instead.
const MAX_COPIES: usize = 8;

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
    let barriers = cut(&mut item);
    let control = Control::analyse(&mut item, &sources);
    let cohesion = cohesion(&item, &control, &barriers);
    let is_settled = |value: Value| !control.is_in_divergent_loop(control.homes[value]);
    let is_uniform =
        |value: Value| cohesion != Cohesion::Apart && is_settled(value) && control.shapes[value] == Shape::Uniform;
    let resumptions: Vec<Block> = barriers.iter().map(|barrier| barrier.after).collect();
    // A bundle's first work-item speaks for the others only if it cannot have returned.
    let in_bundle = (cohesion == Cohesion::Together && tile.width() > 1).then(|| {
        let sources = sources.within(inputs.iter().map(|input| input.shape()).collect(), tile);
        shape::analyse(&item, &control.nest.flow, &sources, &control)
    });
    let shape =
        |value: Value| in_bundle.as_ref().filter(|_| is_settled(value)).map_or(Shape::Varying, |all| all[value]);
    let kept = Kept::find(&item, &resumptions, is_uniform, shape);

    passes.make_room(kept.at.values().map(Vec::len).sum())?;
    let splitter = Splitter::new(item, barriers, kept, cohesion, private);
    let per_region = if cohesion == Cohesion::Apart { resumptions.len() } else { 1 };
    let entries = std::iter::once(&[][..]).chain(resumptions.chunks(per_region));
    entries.map(|entries| splitter.region(entries, inputs.clone(), passes)).collect()
}

fn cut(function: &mut Function) -> Vec<Barrier> {
    let mut barriers = Vec::new();
    rewrite(function, |builder, instruction| {
        if *builder.function.op(instruction) != Op::Barrier {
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

fn cohesion(function: &Function, control: &Control, barriers: &[Barrier]) -> Cohesion {
    let stops: FxHashSet<Block> = barriers.iter().map(|barrier| barrier.before).collect();
    let before_a_barrier = leading_to(&control.nest.flow, &stops);
    // Work-items that wait for the end of a loop may be on their way to any barrier.
    let is_on_the_way_out = |block: Option<Block>| block.is_some_and(|block| !before_a_barrier.contains(&block));
    let mut elsewhere = stops.iter().flat_map(|&block| control.waiting_elsewhere(block)).peekable();
    let cohesion = if elsewhere.peek().is_some() { Cohesion::SomeReturn } else { Cohesion::Together };
    if elsewhere.all(is_on_the_way_out) && !overlap_too_much(function, barriers, &stops) {
        cohesion
    } else {
        Cohesion::Apart
    }
}

/// The blocks from which one of `targets` can be reached.
fn leading_to(flow: &Flow, targets: &FxHashSet<Block>) -> FxHashSet<Block> {
    let (mut found, mut pending) = (FxHashSet::default(), Vec::from_iter(targets.iter().copied()));
    while let Some(block) = pending.pop() {
        if found.insert(block) {
            pending.extend(flow.predecessors(block));
        }
    }
    found
}

fn overlap_too_much(function: &Function, barriers: &[Barrier], stops: &FxHashSet<Block>) -> bool {
    let budget = MAX_COPIES * size(function, function.blocks.keys()) + 10_000;
    let mut sizes = barriers.iter().map(|barrier| size(function, reach(function, &[barrier.after], stops)));
    sizes.try_fold(budget, usize::checked_sub).is_none()
}
