//! Lets the work-items of a group take turns in loops that may wait, so that one can wait for a later one.
//!
//! [`mark`] makes such a loop yield now and then. [`split`] then cuts a region at its yields, as a kernel is cut at its
//! barriers, which gives it a resumption. The driver repeats that for the whole group until nobody yields any more. So
//! a wait that ends soon costs only a counter. In lockstep it is a sub-group that yields.
//!
//! ```text
//! while (!*flag);    region:      for (trips = 1; !*flag; trips++) if (trips % PATIENCE == 0) { save; return; }
//!                    resumption:  if (saved) { restore; the same loop, and all that follows it }
//! ```

use ferrocl_ir::{BinaryOp, Builder, Condition, Edge, Function, Op, Terminator, Type};

use super::Bundles;
use super::barriers::{Cohesion, cut};
use super::kept::Kept;
use super::private::PrivateBlock;
use super::region::{Input, Region};
use super::splitter::Splitter;
use crate::analysis::loops::{Loop, Nest};
use crate::analysis::spin::{may_spin, waiting_loops};
use crate::edit::loops::canonicalise;
use crate::edit::merge_returns;
use crate::error::Error;
use crate::optimise::Runner;
use crate::vectorise::Shape;

/// The trips between two yields. Many loops that may wait only search or take work, and should hardly ever yield.
const PATIENCE: i64 = 256;

/// For the function of one work-item.
pub fn mark(function: &mut Function, bundles: Bundles, passes: Runner) -> Result<(), Error> {
    if !bundles.take_turns || !may_spin(function, passes.facts.pointees) {
        return Ok(());
    }
    passes.step("turns", function, |function| {
        let nest = canonicalise(function);
        let mut waiting = waiting_loops(function, &nest, passes.facts.pointees);
        waiting.retain(|&this| !has_barrier_on_every_trip(function, &nest, this));
        waiting.into_iter().for_each(|this| count_trips(function, &nest, this));
    })
}

fn has_barrier_on_every_trip(function: &Function, nest: &Nest, this: Loop) -> bool {
    let unavoidable = nest.loops[this].blocks.iter().filter(|&&it| nest.dominators.dominates(it, nest.latch(this)));
    unavoidable.flat_map(|&block| &function.blocks[block].instructions).any(|&it| *function.op(it) == Op::Barrier)
}

fn count_trips(function: &mut Function, nest: &Nest, this: Loop) {
    let (header, latch) = (nest.loops[this].header, nest.latch(this));
    let (trips, zero) = (function.add_param(header, Type::I32), function.constant(Type::I32, 0));
    function.blocks[nest.preheader(this)].terminator.edges_mut()[0].args.push(zero);
    let Terminator::Jump(mut back) = std::mem::take(&mut function.blocks[latch].terminator) else {
        unreachable!("a canonical latch ends in a jump")
    };

    let mut builder = Builder::at(function, latch);
    let (pause, onward) = (builder.add_block(), builder.add_block());
    let trips = builder.binary_with(BinaryOp::Add, trips, 1);
    let since_yield = builder.binary_with(BinaryOp::And, trips, PATIENCE - 1);
    let is_due = builder.compare_with(Condition::Eq, since_yield, 0);
    builder.branch(is_due, pause, onward);
    builder.switch_to(pause);
    builder.emit(Op::Yield, &[], Type::VOID);
    builder.jump(onward);
    builder.switch_to(onward);
    back.args.push(trips);
    builder.jump(back);
}

/// The region has its final form, and afterwards has no yield.
pub fn split(mut region: Region, private: &mut PrivateBlock, passes: Runner) -> Result<Region, Error> {
    if region.function.instructions().all(|value| *region.function.op(value) != Op::Yield) {
        return Ok(region);
    }
    hold_kept_inputs(&mut region);
    private.move_to(&region.function, region.position_of_block());
    merge_returns(&mut region.function);
    let yields = cut(&mut region.function, &Op::Yield);
    let entries = Vec::from_iter(yields.iter().map(|stop| stop.after));
    let kept = Kept::find(&region.function, &entries, |_| false, |_| Shape::Varying);

    let splitter = Splitter::new(region.function, yields, kept, Cohesion::Apart, private);
    let part = |entries| -> Result<Region, Error> {
        let mut part = splitter.region(entries, region.inputs.clone(), passes)?;
        // The splitter's word for the next region becomes 1 at a yield.
        part.inputs[region.inputs.len()] = Input::HasYielded;
        Ok(Region { is_scalar: region.is_scalar, ..part })
    };
    let (Region { function, inputs, .. }, resumption) = (part(&[])?, part(&entries)?);
    Ok(Region { function, inputs, resumption: Some(Box::new(resumption)), ..region })
}

/// The driver reads these inputs from memory that the region may overwrite, so they must be saved like other values.
fn hold_kept_inputs(Region { function, inputs, .. }: &mut Region) {
    let body = function.add_block();
    function.blocks[body].instructions = std::mem::take(&mut function.blocks[Function::ENTRY].instructions);
    function.blocks[body].terminator = std::mem::take(&mut function.blocks[Function::ENTRY].terminator);
    let mut enter = Edge::new(body, &[]);
    for (position, _) in inputs.iter().enumerate().filter(|(_, input)| matches!(input, Input::KeptByBundle(..))) {
        function.add_param(Function::ENTRY, function.params[position]);
        let held = function.blocks[Function::ENTRY].params.swap_remove(position);
        function.blocks[body].params.push(held);
        enter.args.push(function.blocks[Function::ENTRY].params[position]);
    }
    Builder::at(function, Function::ENTRY).jump(enter);
}
