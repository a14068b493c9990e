//! Runs a loop's trips without a mask for as long as every lane takes them.
//!
//! It runs before linearisation, on a loop that all lanes enter and that ends on a test of their ids, as one does that
//! strides by the group's size. A copy that all lanes leave together goes ahead of the original, which takes the rest.
//!
//! ```text
//! for (i = id; i < n; i += 64)    for (i = id; all(i < n); i += 64) sum += x[i];
//!     sum += x[i];                for (; i < n; i += 64) sum += x[i];
//! ```

use ferrocl_ir::{Builder, Edge, Function, Op, Terminator, Type, Value};

use super::control::Control;
use super::likely::LikelyStrides;
use crate::analysis::induction::Induction;
use crate::analysis::size;
use crate::edit::clone::Cloner;
use crate::edit::redirect;

/// In a longer loop the mask is a small part of the work.
const LARGEST_LOOP: usize = 300;
/// How many instructions a function may gain.
const BUDGET: usize = 1_500;

/// Says whether a loop was copied, which leaves `control` out of date.
pub fn run(function: &mut Function, control: &Control) -> bool {
    let Control { nest, homes, .. } = control;
    if !nest.loops.keys().any(|this| control.is_divergent_loop(this)) {
        return false;
    }
    let likely = control.likely_strides(function);
    let (mut chosen, mut budget) = (Vec::new(), BUDGET);
    for (this, data) in nest.loops.iter() {
        let (induction, size) = (Induction { nest, homes, this }, size(function, data.blocks.iter().copied()));
        if size <= budget.min(LARGEST_LOOP)
            && let Some(test) = test_of_ids(function, control, &likely, induction)
        {
            budget -= size;
            chosen.push((induction, test));
        }
    }
    if chosen.is_empty() {
        return false;
    }
    let original = function.clone();
    chosen.into_iter().for_each(|(induction, test)| add_copy(function, &original, induction, test));
    true
}

/// The one test that ends the loop, if it can be repeated and lanes mostly agree on it.
fn test_of_ids(function: &Function, control: &Control, likely: &LikelyStrides, induction: Induction) -> Option<Value> {
    let (Induction { nest, this, .. }, header) = (induction, &function.blocks[induction.header()]);
    let Terminator::Branch(test, _) = header.terminator else { return None };
    let is_wanted = control.is_divergent_loop(this) && likely[test] == Some(0);
    let is_plain = || {
        control.waiting_at(nest.preheader(this)).is_empty()
            && nest.exits(function, this).all(|(from, _)| from == induction.header())
            && header.instructions.iter().all(|&it| !function.op(it).has_effect())
            && !induction.has_barrier(function)
    };
    (is_wanted && is_plain()).then_some(test)
}

fn add_copy(function: &mut Function, original: &Function, induction: Induction, test: Value) {
    let (Induction { nest, this, .. }, header) = (induction, induction.header());
    let mut cloner = Cloner::within(original);
    cloner.copy(function, &nest.loops[this].blocks);
    let (copy, side) = (cloner.block(header), induction.staying_side(original));
    redirect(function, nest.preheader(this), header, copy);

    let stay = function.blocks[copy].terminator.edges()[side].clone();
    let hand_over = Edge::new(header, &function.blocks[copy].params);
    let test = cloner.value(function, test);
    let mut builder = Builder::at(function, copy);
    let leaves = if side == 0 { builder.not(test) } else { test };
    let some_leave = builder.emit(Op::Any, &[leaves], Type::BOOL);
    builder.branch(some_leave, hand_over, stay);
}
