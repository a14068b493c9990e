//! Turns a function of one work-item into a function of a bundle, with a lane for each.
//!
//! [`control`] finds where lanes part ways, [`linearise`] replaces those branches by masks, and [`widen`] gives each
//! value the form that its [`Shape`] calls for.

pub mod control;
mod cost;
mod each_lane;
mod extended;
mod likely;
mod linearise;
mod mask_versioning;
mod memory;
mod records;
mod shape;
mod sub_group;
mod transpose;
mod widen;
pub mod width;

use control::Control;
use ferrocl_ir::{Builder, Function, Scalar, Type, Value};
pub use shape::{Shape, Sources, linear_stride};

use crate::error::Error;
use crate::optimise::{DEAD, Runner, SCALARISE};

/// How many tests in one function get a copy of the code after them that has no mask.
const MAX_UNMASKED: usize = 2;

/// Makes the function of `width` lanes. In it, a varying parameter is a vector and any other is that of the first lane.
/// `active` is the parameter, if any, that says which lanes exist; the first always does.
pub fn run(
    function: &mut Function,
    sources: &Sources,
    active: Option<Value>,
    width: u16,
    passes: Runner,
) -> Result<(), Error> {
    passes.run(function, &[SCALARISE.needing_no_cleanup()])?;
    let mut control = Control::analyse(function, sources);
    if passes.step("records", function, |function| records::run(function, &control))? {
        control = Control::analyse(function, sources);
    }
    let mut versioned = Vec::new();
    while active.is_none()
        && versioned.len() < MAX_UNMASKED
        && passes
            .step("mask_versioning", function, |function| mask_versioning::run(function, &control, &mut versioned))?
    {
        control = Control::analyse(function, sources);
    }
    passes.step("linearise", function, |function| linearise::run(function, &control, active))?;
    passes.step("widen", function, |function| *function = widen::run(function, sources, width))?;
    // Value numbering would revive the addresses that only a rare path computes again.
    passes.run(function, &[DEAD])?;
    Ok(())
}

/// Applies a function of scalars to each lane of those arguments that are vectors.
pub fn across_lanes(function: &mut Function, args: &[Type], lanes: u16, passes: Runner) -> Result<(), Error> {
    let params = args.iter().map(|ty| if ty.is_vector() { Shape::Varying } else { Shape::Uniform }).collect();
    run(function, &Sources::of_bundle(params, 0, passes.facts.bounds), None, lanes, passes)
}

/// The constant vector `0, stride, 2 * stride, …`.
pub fn steps(builder: &mut Builder, scalar: Scalar, stride: i64, width: u16) -> Value {
    let lanes: Vec<Value> =
        (0..width).map(|lane| builder.int(scalar.into(), stride.wrapping_mul(lane.into()))).collect();
    builder.build(&lanes)
}
