//! Turns a function of one work-item into a function of a bundle.
//!
//! [`planner`] lists the plans that are worth having. For the one that is chosen, [`control`] finds where lanes part
//! ways, [`linearise`] replaces those branches by masks, and [`widen`] or [`interleave`] gives each value the form that
//! its [`Shape`] calls for. Where work-items run one at a time, [`loops`] does the same across the trips of a loop,
//! and [`skip_idle_trips`] across those of a search.

mod aligned;
pub mod control;
mod cost;
mod dependence;
mod each_lane;
mod extended;
mod full_trips;
mod gather;
mod idle_trip;
mod independent;
mod interleave;
mod jam;
mod latency;
pub mod likely;
mod linearise;
mod look_up;
pub mod loops;
mod mask_versioning;
mod memory;
mod pack;
pub mod planner;
mod quotients;
mod records;
mod rows;
pub mod shape;
pub mod skip_idle_trips;
mod slopes;
mod step_sets;
mod stride_tests;
mod sub_group;
mod tables;
mod transpose;
pub mod unroll_rows;
mod updates;
mod votes;
mod widen;

use control::Control;
use ferrocl_ir::{BinaryOp, Builder, Function, Scalar, Type, Value};
pub use shape::{Shape, Sources};

use crate::abi::Form;
use crate::error::Error;
use crate::optimise::{DEAD, Pass, Runner, SCALARISE};
use crate::target::Registers;

/// How many tests and divisions in one function get a more regular copy of the code after them.
const MAX_VERSIONS: usize = 2;
/// Longer code gains too little from such a copy, for the time that it takes to compile.
pub const MAX_COPIED: usize = 1_500;
/// Simplifying would put together again the vectors that the widener needs in parts.
const SPLIT: Pass = SCALARISE.needing_no_cleanup();

/// Makes the function of a bundle. In it, a varying parameter is a vector and any other is that of the first lane.
/// `active` is the parameter, if any, that says which lanes exist; the first always does.
pub fn run(
    function: &mut Function,
    sources: &Sources,
    active: Option<Value>,
    form: Form,
    registers: Registers,
    passes: Runner,
) -> Result<(), Error> {
    if form == Form::Lanes {
        passes.run(function, &[SPLIT])?;
    }
    let mut control = Control::analyse(function, sources);
    let join = |function: &mut Function| {
        records::run(function, &control, &passes.facts.points_to(function, &control.nest.flow))
    };
    if form == Form::Lanes && passes.step("records", function, join)? {
        passes.run(function, &[SPLIT])?;
        control = Control::analyse(function, sources);
    }
    let mut versioned = Vec::new();
    while versioned.len() < MAX_VERSIONS {
        let by_quotient = |function: &mut Function| quotients::run(function, &control, &mut versioned);
        let mut has_copied = form == Form::Lanes && passes.step("quotients", function, by_quotient)?;
        if !has_copied && active.is_none() {
            let by_mask = |function: &mut Function| mask_versioning::run(function, &control, &mut versioned);
            has_copied = passes.step("mask_versioning", function, by_mask)?;
        }
        if !has_copied {
            break;
        }
        control = Control::analyse(function, sources);
    }
    if active.is_none() && passes.step("full_trips", function, |function| full_trips::run(function, &control))? {
        control = Control::analyse(function, sources);
    }
    passes.step("linearise", function, |function| linearise::run(function, &control, active))?;
    // A lane's own access to memory is several instructions.
    passes.make_room(
        function.values.len() + function.instructions().filter(|&it| !function.op(it).is_pure()).count() * 16,
    )?;
    match form {
        Form::Lanes => {
            let transpositions =
                passes.step("widen", function, |function| widen::run(function, sources, registers, passes.facts))?;
            if !transpositions.joined.is_empty() {
                passes.step("pack", function, |function| pack::run(function, &transpositions, registers))?;
            }
        }
        Form::Interleaved => {
            passes.step("interleave", function, |function| *function = interleave::run(function, sources))?
        }
    }
    // Value numbering would revive the addresses that only a rare path computes again.
    passes.run(function, &[DEAD])?;
    Ok(())
}

/// Applies a function of scalars to each lane of those arguments that are vectors.
pub fn across_lanes(
    function: &mut Function,
    args: &[Type],
    lanes: u16,
    registers: Registers,
    passes: Runner,
) -> Result<(), Error> {
    let params = args.iter().map(|ty| if ty.is_vector() { Shape::Varying } else { Shape::Uniform }).collect();
    run(function, &Sources::of_lanes(params, lanes, passes.facts.bounds), None, Form::Lanes, registers, passes)
}

/// An integer or a pointer plus a constant.
fn advance(builder: &mut Builder, first: Value, distance: i64) -> Value {
    match distance {
        0 => first,
        _ if builder.ty(first).scalar.is_pointer() => builder.offset(first, distance),
        _ => builder.binary_with(BinaryOp::Add, first, distance),
    }
}

/// The constant vector `0, stride, 2 * stride, …`.
pub fn steps(builder: &mut Builder, scalar: Scalar, stride: i64, width: u16) -> Value {
    let lanes: Vec<Value> =
        (0..width).map(|lane| builder.int(scalar.into(), stride.wrapping_mul(lane.into()))).collect();
    builder.build(&lanes)
}
