//! Vectorises the loops of code that runs one work-item at a time. Trips take the place of work-items.
//!
//! The body of an [`IndependentLoop`] becomes a function of one trip, is widened like any other, and runs in a loop
//! ahead of the original, which takes the trips that are left. Inner loops come first. Where those cannot be
//! vectorised, as a sum of floats cannot, the loop around them is, if the estimate is in favour. Where no loop of
//! a nest gets lanes, one may be [jammed](jam).
//!
//! ```text
//! for (i = 0; i < n; i++)          for (i = 0; i < n - 15; i += 16) vstore16(vload16(0, x + i) * k, 0, y + i);
//!     y[i] = x[i] * k;             for (; i < n; i++) y[i] = x[i] * k;
//! ```

use cranelift_entity::EntitySet;
use ferrocl_ir::Function;

use super::independent::{IndependentLoop, Trip};
use super::{Sources, jam, planner, unroll_rows};
use crate::abi::Form;
use crate::analysis::homes;
use crate::analysis::induction::Induction;
use crate::analysis::loops::has_loops;
use crate::edit::loops::canonicalise;
use crate::error::Error;
use crate::optimise::{ADDRESSES, FORWARD, Facts, Runner, SIMPLIFY};
use crate::target::Registers;

/// No trial checks the estimate for an outer loop, so it must promise this much.
const WORTH_OUTER_LANES: f64 = 1.5;

pub fn run(function: &mut Function, registers: Registers, passes: Runner) -> Result<bool, Error> {
    let nest = canonicalise(function);
    if nest.loops.is_empty() {
        return Ok(false);
    }
    let (homes, points_to) = (homes(function, &nest.flow), passes.facts.points_to(function, &nest.flow));
    let (mut widened, mut jammed, mut holds_widened) = (Vec::new(), Vec::new(), EntitySet::new());
    for (this, data) in nest.loops.iter() {
        if !holds_widened.contains(this) {
            let induction = Induction { nest: &nest, homes: &homes, this };
            let Some(found) = IndependentLoop::of(function, induction, &points_to, registers) else { continue };
            let trip = found.outline(function, &points_to, passes.facts.pointees);
            let widths = match nest.is_innermost(this) {
                true => vec![found.width],
                false => outer_widths(&trip, found.width, registers, passes.facts),
            };
            if widths.is_empty() {
                jammed.extend(jam::pair(&trip).map(|pair| (this, (found, vec![(jam::TRIPS, pair)], trip.live))));
                continue;
            }
            let bundles = widths.into_iter().map(|width| Ok((width, widen(&trip, width, registers, passes)?)));
            widened.push((found, bundles.collect::<Result<Vec<_>, Error>>()?, trip.live));
            jammed.retain(|&(inner, _)| !nest.contains(this, nest.loops[inner].header));
        }
        holds_widened.extend(data.parent);
    }
    widened.extend(jammed.into_iter().map(|(_, loops)| loops));
    let changed = !widened.is_empty();
    passes.step("vectorise_loops", function, |function| {
        widened.into_iter().for_each(|(found, bundles, live)| found.add_loops(function, &bundles, &live));
    })?;
    Ok(changed)
}

/// How many trips are to run at a time, if that pays: the most first, and then one register's for what those leave.
fn outer_widths(trip: &Trip, most: u16, registers: Registers, facts: Facts) -> Vec<u16> {
    let (width, speed) = planner::lanes_for_trips(trip, most, registers, facts);
    let widths = [width].into_iter().chain((width > registers.lanes()).then_some(registers.lanes()));
    widths.filter(|_| speed > WORTH_OUTER_LANES).collect()
}

fn widen(trip: &Trip, width: u16, registers: Registers, passes: Runner) -> Result<Function, Error> {
    let (mut trips, passes) = (trip.function.clone(), passes.with_pointees(Some(&trip.pointees)));
    let sources = Sources::of_lanes(trip.shapes.clone(), width, passes.facts.bounds);
    if has_loops(&trips) && passes.step("unroll_rows", &mut trips, |trips| unroll_rows::run(trips, &sources))? {
        passes.run(&mut trips, &[SIMPLIFY, ADDRESSES, FORWARD])?;
    }
    super::run(&mut trips, &sources, None, Form::Lanes, registers, passes)?;
    Ok(trips)
}
