//! How a value differs from one work-item to the next.

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{BinaryOp, Block, CastOp, Flow, Function, Op, Query, Scalar, SubGroupOp, Value};

use crate::analysis::bounds::Bounds;
use crate::analysis::{contested, incoming};
use crate::optimise::Facts;
use crate::target::MAX_WIDTH;

/// An `Element` keeps strides up to this size, for which its promise covers a bundle's inactive lanes too.
const MAX_ELEMENT_STRIDE: u64 = (1 << 24) / MAX_WIDTH as u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Uniform,
    /// Each lane is this much more than the one before, wrapping in the value's type. Never zero.
    Strided(i64),
    Varying,
}

impl Shape {
    /// The difference between neighbouring lanes, if it is fixed.
    pub fn stride(self) -> Option<i64> {
        match self {
            Self::Uniform => Some(0),
            Self::Strided(stride) => Some(stride),
            Self::Varying => None,
        }
    }

    fn with_stride(stride: Option<i64>, scalar: Scalar) -> Self {
        match stride.map(|stride| scalar.signed(stride as u64)) {
            None => Self::Varying,
            Some(0) => Self::Uniform,
            Some(stride) => Self::Strided(stride),
        }
    }

    fn meet(self, other: Self) -> Self {
        if self == other { self } else { Self::Varying }
    }
}

/// The work-items that are compared.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// In a kernel that uses sub-groups, which has been widened by then, these are its sub-groups.
    Group,
    /// Neighbours along this dimension.
    Bundle(u8),
}

/// Where differences between work-items come from.
pub struct Sources {
    /// Parameters that are not listed are uniform.
    params: Vec<Shape>,
    scope: Scope,
    bounds: Bounds,
    /// The loads that may see different values at one address. A bundle has none, since its lanes load at once.
    contested: EntitySet<Value>,
}

impl Sources {
    pub fn of_bundle(params: Vec<Shape>, dimension: u8, bounds: Bounds) -> Self {
        Self { params, scope: Scope::Bundle(dimension), bounds, contested: EntitySet::new() }
    }

    /// For a kernel that still has its barriers.
    pub fn of_group(kernel: &Function, params: Vec<Shape>, facts: Facts) -> Self {
        let flow = Flow::new(kernel);
        let contested = contested::loads(kernel, &flow, &facts.points_to(kernel, &flow));
        Self { params, scope: Scope::Group, bounds: facts.bounds, contested }
    }
}

/// The differences that control flow adds.
pub trait Divergence {
    /// Whether work-items that arrive at the block together may have come along different edges.
    fn is_join(&self, block: Block) -> bool;
    /// Whether work-items may have left a loop, on their way from the value to the block, on different trips.
    fn is_left_behind(&self, value: Value, user: Block) -> bool;
}

/// For a function whose branches are all uniform.
pub struct Lockstep;

impl Divergence for Lockstep {
    fn is_join(&self, _: Block) -> bool {
        false
    }

    fn is_left_behind(&self, _: Value, _: Block) -> bool {
        false
    }
}

pub type Shapes = SecondaryMap<Value, Shape>;

pub fn analyse(function: &Function, flow: &Flow, sources: &Sources, divergence: &impl Divergence) -> Shapes {
    let mut shapes = Shapes::with_default(Shape::Uniform);
    shapes.resize(function.values.len());
    for (&param, &shape) in function.blocks[Function::ENTRY].params.iter().zip(&sources.params) {
        shapes[param] = shape;
    }
    let seen_from = |shapes: &Shapes, value: Value, user| match divergence.is_left_behind(value, user) {
        true => Shape::Varying,
        false => shapes[value],
    };

    // The first round ignores back edges. After it, a parameter can only become varying.
    let (mut is_first_round, mut changed) = (true, true);
    while std::mem::take(&mut changed) {
        for &block in &flow.order {
            let data = &function.blocks[block];
            for (index, &param) in data.params.iter().enumerate().filter(|_| block != Function::ENTRY) {
                let edges = incoming(function, flow, block, index).filter(|&(from, arg)| {
                    *function.op(arg) != Op::Undef && !(is_first_round && flow.position(from) >= flow.position(block))
                });
                let met = edges.map(|(from, arg)| seen_from(&shapes, arg, from)).reduce(Shape::meet);
                let met = if divergence.is_join(block) { Shape::Varying } else { met.unwrap_or(Shape::Uniform) };
                let shape = if is_first_round { met } else { met.meet(shapes[param]) };
                changed |= std::mem::replace(&mut shapes[param], shape) != shape || is_first_round;
            }
            for &value in &data.instructions {
                shapes[value] = of_instruction(function, sources, value, |arg| seen_from(&shapes, arg, block));
            }
        }
        is_first_round = false;
    }
    shapes
}

fn of_instruction(function: &Function, sources: &Sources, instruction: Value, shape: impl Fn(Value) -> Shape) -> Shape {
    let (op, args) = (function.op(instruction), function.args(instruction));
    match (op, sources.scope) {
        (Op::WorkItem(Query::LocalId | Query::GlobalId | Query::SubGroupId, _), Scope::Group) => Shape::Varying,
        (Op::Load { volatile: true }, Scope::Group) => Shape::Varying,
        _ if sources.contested.contains(instruction) => Shape::Varying,
        (Op::WorkItem(Query::SubGroupLocalId, _), Scope::Bundle(_)) => Shape::Strided(1),
        (Op::SubGroup(SubGroupOp::Barrier | SubGroupOp::Ballot | SubGroupOp::Reduce(_)), _) => Shape::Uniform,
        (Op::SubGroup(SubGroupOp::Shuffle), _) if shape(args[1]) == Shape::Uniform => Shape::Uniform,
        (Op::SubGroup(_), _) => Shape::Varying,
        (&Op::WorkItem(Query::LocalId | Query::GlobalId, dimension), Scope::Bundle(lanes)) if dimension == lanes => {
            Shape::Strided(1)
        }
        (Op::SlotAddress(_) | Op::Atomic(_) | Op::CompareExchange | Op::Call(_) | Op::Host(_), _) => Shape::Varying,
        (Op::Any, Scope::Bundle(_)) => Shape::Uniform,
        _ if args.iter().all(|&arg| shape(arg) == Shape::Uniform) => Shape::Uniform,
        _ => {
            let stride = |index: usize| shape(args[index]).stride();
            let stride = match *op {
                Op::Select if stride(0) == Some(0) => stride(1).filter(|_| stride(1) == stride(2)),
                // Two lanes in the lower half of the range are a small distance apart, so none has wrapped.
                Op::Cast(CastOp::ZeroExtend | CastOp::SignExtend) => stride(0).filter(|stride| {
                    stride.unsigned_abs() <= function.ty(args[0]).scalar.ones() / 2 / u64::from(MAX_WIDTH)
                        && sources.bounds.is_nonnegative(function, args[0])
                }),
                Op::Element { scale } => {
                    let bytes = stride(1).map(|index| index * i64::from(scale));
                    let bytes = bytes.filter(|bytes| bytes.unsigned_abs() <= MAX_ELEMENT_STRIDE);
                    bytes.zip(stride(0)).map(|(bytes, base)| base.wrapping_add(bytes))
                }
                _ => linear_stride(function, instruction, stride),
            };
            Shape::with_stride(stride, function.ty(instruction).scalar)
        }
    }
}

/// The stride of an operation that is linear in its operands, modulo its width.
pub fn linear_stride(function: &Function, instruction: Value, stride: impl Fn(usize) -> Option<i64>) -> Option<i64> {
    let (args, ty) = (function.args(instruction), function.ty(instruction));
    let constant = || function.as_constant(args[1]);
    Some(match function.op(instruction) {
        Op::Binary(BinaryOp::Add) | Op::PtrAdd => stride(0)?.wrapping_add(stride(1)?),
        Op::Binary(BinaryOp::Sub) => stride(0)?.wrapping_sub(stride(1)?),
        Op::Binary(BinaryOp::Mul) => stride(0)?.wrapping_mul(constant()? as i64),
        Op::Binary(BinaryOp::Shl) => stride(0)? << (constant()? % u64::from(ty.scalar.bits())),
        Op::Cast(CastOp::Truncate) => stride(0)?,
        Op::Cast(CastOp::Bitcast) if !ty.scalar.is_float() => stride(0)?,
        _ => return None,
    })
}
