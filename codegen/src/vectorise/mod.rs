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
mod memory;
mod records;
mod shape;
mod sub_group;
mod transpose;
mod unanimous;
mod widen;
pub mod width;

use control::Control;
use ferrocl_ir::{Builder, Function, Scalar, Type, Value};
pub use shape::{Shape, Sources, linear_stride};

use crate::group::Bundles;
use crate::optimise::{Facts, dead, scalarise};

pub const MAX_WIDTH: u16 = 64;
/// How many tests in one function get a copy of the code after them that has no mask.
const MOST_UNMASKED: usize = 2;

/// In the result, a varying parameter is a vector and any other is that of the first lane. `active` is the parameter,
/// if any, that says which lanes exist; the first always does. The scalar function is used up.
pub fn across_work_items(
    function: &mut Function,
    params: Vec<Shape>,
    active: Option<Value>,
    bundles: Bundles,
    facts: Facts,
) -> Function {
    let sources = Sources::of_bundle(params, bundles.dimension, facts.bounds);
    run(function, &sources, active, bundles.width, facts)
}

/// Applies a function of scalars to each lane of those arguments that are vectors.
pub fn across_lanes(mut function: Function, args: impl Iterator<Item = Type>, lanes: u16, facts: Facts) -> Function {
    let params = args.map(|ty| if ty.is_vector() { Shape::Varying } else { Shape::Uniform }).collect();
    run(&mut function, &Sources::of_bundle(params, 0, facts.bounds), None, lanes, facts)
}

fn run(function: &mut Function, sources: &Sources, active: Option<Value>, width: u16, facts: Facts) -> Function {
    scalarise::run(function);
    let mut control = Control::analyse(function, sources);
    if records::join(function, &control) {
        control = Control::analyse(function, sources);
    }
    let mut settled = Vec::new();
    while active.is_none() && settled.len() < MOST_UNMASKED && unanimous::split(function, &control, &mut settled) {
        control = Control::analyse(function, sources);
    }
    linearise::run(function, &control, active);
    let mut widened = widen::run(function, sources, width);
    dead::run(&mut widened);
    facts.verify(&widened, "widening");
    widened
}

/// The constant vector `0, stride, 2 * stride, …`.
pub fn steps(builder: &mut Builder, scalar: Scalar, stride: i64, width: u16) -> Value {
    let lanes: Vec<Value> =
        (0..width).map(|lane| builder.int(scalar.into(), stride.wrapping_mul(lane.into()))).collect();
    builder.build(&lanes)
}
