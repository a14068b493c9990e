//! How a value differs from one work-item to the next.

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{Block, CastOp, Flow, Function, Op, Query, Scalar, Space, SubGroupOp, Value};

use super::aligned::Cut;
use super::likely::KeptStrides;
use crate::abi::Tile;
use crate::analysis::bounds::Bounds;
use crate::analysis::fixpoint::{Site, Visit, settle};
use crate::analysis::{contested, incoming, linear_stride};
use crate::optimise::Facts;
use crate::target::MAX_WIDTH;

/// An `Element` keeps strides up to this size, for which its promise covers a bundle's inactive lanes too.
const MAX_ELEMENT_STRIDE: u64 = (1 << 24) / MAX_WIDTH as u64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Uniform,
    /// Each lane is this much more than the one before, wrapping in the value's type. Never zero.
    Strided(i64),
    /// So it is within each row of a bundle that has several, where the stride may be zero. Each row starts `step`
    /// after the one before, if that is fixed.
    Rows {
        stride: i64,
        step: Option<i64>,
    },
    Varying,
}

impl Shape {
    /// The difference between neighbouring lanes, if it is the same throughout the bundle.
    pub fn stride(self) -> Option<i64> {
        self.stride_in_rows().filter(|_| !matches!(self, Self::Rows { .. }))
    }

    /// The difference between neighbouring lanes of one row, if it is fixed.
    pub fn stride_in_rows(self) -> Option<i64> {
        match self {
            Self::Uniform => Some(0),
            Self::Strided(stride) | Self::Rows { stride, .. } => Some(stride),
            Self::Varying => None,
        }
    }

    /// The difference between neighbouring rows, if it is fixed.
    pub fn row_step(self, tile: Tile) -> Option<i64> {
        match self {
            Self::Rows { step, .. } => step,
            _ => Some(self.stride()?.wrapping_mul(tile.columns.into())),
        }
    }

    /// Whether it takes a scalar for each row to describe a value.
    pub fn has_unrelated_rows(self) -> bool {
        matches!(self, Self::Rows { step: None, .. })
    }

    fn new(stride: Option<i64>, step: Option<i64>, scalar: Scalar, tile: Tile) -> Self {
        let wrap = |number: i64| if matches!(number, 0 | 1) { number } else { scalar.signed(number as u64) };
        let Some(stride) = stride.map(wrap) else { return Self::Varying };
        let step = step.map(wrap);
        match stride {
            _ if tile.rows > 1 && step != Some(wrap(stride.wrapping_mul(tile.columns.into()))) => {
                Self::Rows { stride, step }
            }
            0 => Self::Uniform,
            _ => Self::Strided(stride),
        }
    }

    fn meet(self, other: Self) -> Self {
        match self.stride_in_rows() {
            _ if self == other => self,
            Some(stride) if other.stride_in_rows() == Some(stride) => Self::Rows { stride, step: None },
            _ => Self::Varying,
        }
    }
}

/// The work-items that are compared.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    /// In a kernel that uses sub-groups, which has been widened by then, these are its sub-groups.
    Group,
    Bundle(Tile),
    /// Not work-items, but this many calls or trips of a loop within one.
    Lanes(u16),
}

/// Where differences between work-items come from.
pub struct Sources {
    /// Parameters that are not listed are uniform.
    params: Vec<Shape>,
    scope: Scope,
    pub bounds: Bounds,
    /// The loads that may see different values at one address.
    contested: EntitySet<Value>,
    slots: Shape,
    pub kept_strides: KeptStrides,
}

impl Sources {
    /// A bundle's lanes load at once, so they agree on what is at one address.
    pub fn of_bundle(params: Vec<Shape>, tile: Tile, bounds: Bounds) -> Self {
        let (contested, kept_strides) = Default::default();
        Self { params, scope: Scope::Bundle(tile), bounds, contested, slots: Shape::Varying, kept_strides }
    }

    pub fn of_lanes(params: Vec<Shape>, lanes: u16, bounds: Bounds) -> Self {
        Self { scope: Scope::Lanes(lanes), ..Self::of_bundle(params, Tile::row(0, lanes), bounds) }
    }

    /// For a kernel that still has its barriers.
    pub fn of_group(kernel: &Function, params: Vec<Shape>, facts: Facts) -> Self {
        let flow = Flow::new(kernel);
        let contested = contested::loads(kernel, &flow, &facts.points_to(kernel, &flow));
        Self { scope: Scope::Group, contested, ..Self::of_lanes(params, 1, facts.bounds) }
    }

    /// Compares only the work-items of one bundle, but without counting on them to run at once.
    pub fn within(self, params: Vec<Shape>, tile: Tile) -> Self {
        Self { params, scope: Scope::Bundle(tile), ..self }
    }

    pub fn with_kept_strides(self, kept_strides: KeptStrides) -> Self {
        Self { kept_strides, ..self }
    }

    /// For estimates on a kernel that still has slots. Their arrays will be interleaved, so an address in one has the
    /// shape of its index, and what is loaded from it varies.
    pub fn before_placing_slots(kernel: &Function, tile: Tile, bounds: Bounds) -> Self {
        let is_private = |&value: &Value| {
            kernel.op(value).is_plain_read() && kernel.ty(kernel.args(value)[0]).space() == Some(Space::Private)
        };
        let mut sources = Self { slots: Shape::Uniform, ..Self::of_bundle(Vec::new(), tile, bounds) };
        sources.contested.extend(kernel.instructions().filter(is_private).filter(|_| !kernel.slots.is_empty()));
        sources
    }

    /// What an instruction leaves of a first operand with this shape, if it cuts an id where bundles start.
    pub fn cut(&self, function: &Function, instruction: Value, operand: Shape) -> Option<Cut> {
        let Scope::Bundle(tile) = self.scope else { return None };
        Cut::of(function, instruction, operand.stride_in_rows()?, tile, self.bounds)
    }

    pub fn tile(&self) -> Tile {
        match self.scope {
            Scope::Group => Tile::row(0, 1),
            Scope::Bundle(tile) => tile,
            Scope::Lanes(lanes) => Tile::row(0, lanes),
        }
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
    settle(function, flow, |site, visit| update(function, flow, sources, divergence, &mut shapes, site, visit));
    shapes
}

/// Works out one value's shape from those of its operands. Says whether it has changed.
pub fn update(
    function: &Function,
    flow: &Flow,
    sources: &Sources,
    divergence: &impl Divergence,
    shapes: &mut Shapes,
    Site { value, block, param }: Site,
    visit: Visit,
) -> bool {
    let seen_from = |value: Value, user| match divergence.is_left_behind(value, user) {
        true => Shape::Varying,
        false => shapes[value],
    };
    let shape = match param {
        None => of_instruction(function, sources, value, |arg| seen_from(arg, block)),
        Some(_) if block == Function::ENTRY => return false,
        Some(_) if divergence.is_join(block) => Shape::Varying,
        // The first visit ignores back edges. After it, a parameter can only become less regular.
        Some(index) => {
            let edges = incoming(function, flow, block, index).filter(|&(from, arg)| {
                *function.op(arg) != Op::Undef && (visit == Visit::Again || flow.position(from) < flow.position(block))
            });
            let met = edges.map(|(from, arg)| seen_from(arg, from)).reduce(Shape::meet).unwrap_or(Shape::Uniform);
            if visit == Visit::First { met } else { met.meet(shapes[value]) }
        }
    };
    std::mem::replace(&mut shapes[value], shape) != shape
}

fn of_instruction(function: &Function, sources: &Sources, instruction: Value, shape: impl Fn(Value) -> Shape) -> Shape {
    let (op, args, tile) = (function.op(instruction), function.args(instruction), sources.tile());
    match (op, sources.scope) {
        (&Op::WorkItem(Query::GlobalId, axis), Scope::Group) if sources.bounds.local_id[usize::from(axis)] == 0 => {
            Shape::Uniform
        }
        (Op::WorkItem(Query::LocalId | Query::GlobalId | Query::SubGroupId, _), Scope::Group) => Shape::Varying,
        _ if sources.contested.contains(instruction) => Shape::Varying,
        (Op::WorkItem(Query::SubGroupLocalId, _), Scope::Bundle(_)) => Shape::Strided(1),
        (Op::SubGroup(SubGroupOp::Barrier | SubGroupOp::Ballot | SubGroupOp::Reduce(_)), _) => Shape::Uniform,
        (Op::SubGroup(SubGroupOp::Shuffle), _) if shape(args[1]) == Shape::Uniform => Shape::Uniform,
        (Op::SubGroup(_), _) => Shape::Varying,
        (&Op::WorkItem(Query::LocalId | Query::GlobalId, dimension), Scope::Bundle(_)) => {
            let [stride, step] = [tile.dimension, tile.row_dimension()].map(|it| Some((it == dimension).into()));
            Shape::new(stride, step, Scalar::I64, tile)
        }
        (Op::SlotAddress(_), _) => sources.slots,
        (Op::Atomic(..) | Op::CompareExchange | Op::Call(_) | Op::Host(_), _) => Shape::Varying,
        // Of a scalar, it asks about the whole bundle.
        (Op::Any, Scope::Bundle(_) | Scope::Lanes(_)) if !function.ty(args[0]).is_vector() => Shape::Uniform,
        _ if args.iter().all(|&arg| shape(arg) == Shape::Uniform) => Shape::Uniform,
        _ if op.has_effect() => Shape::Varying,
        _ => {
            let stride = difference(function, sources, instruction, |index| shape(args[index]).stride_in_rows());
            let stride = stride.or_else(|| Some(sources.cut(function, instruction, shape(*args.first()?))?.stride));
            let row_step = |index: usize| shape(args[index]).row_step(tile);
            let step = if tile.rows > 1 { difference(function, sources, instruction, row_step) } else { None };
            Shape::new(stride, step, function.ty(instruction).scalar, tile)
        }
    }
}

/// How much an instruction's result differs between two neighbours whose operands differ by `of_arg`.
fn difference(
    function: &Function,
    sources: &Sources,
    instruction: Value,
    of_arg: impl Fn(usize) -> Option<i64>,
) -> Option<i64> {
    let args = function.args(instruction);
    match *function.op(instruction) {
        _ if (0..args.len()).all(|index| of_arg(index) == Some(0)) => Some(0),
        _ if function.ty(instruction).is_vector() => None,
        Op::Select if of_arg(0) == Some(0) => of_arg(1).filter(|_| of_arg(1) == of_arg(2)),
        // Two lanes in the lower half of the range are a small distance apart, so none has wrapped.
        Op::Cast(CastOp::ZeroExtend | CastOp::SignExtend) => of_arg(0).filter(|stride| {
            stride.unsigned_abs() <= function.ty(args[0]).scalar.ones() / 2 / u64::from(MAX_WIDTH)
                && sources.bounds.is_nonnegative(function, args[0])
        }),
        Op::Element { scale } => {
            let bytes = of_arg(1).map(|index| index * i64::from(scale));
            let bytes = bytes.filter(|bytes| bytes.unsigned_abs() <= MAX_ELEMENT_STRIDE);
            bytes.zip(of_arg(0)).map(|(bytes, base)| base.wrapping_add(bytes))
        }
        _ => linear_stride(function, instruction, of_arg),
    }
}
