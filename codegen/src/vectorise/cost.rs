//! The one estimate of what code costs. The unit is a simple scalar instruction, of which a processor runs about four
//! in a cycle. It only has to draw up a short list: trials on real work-groups decide.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use ferrocl_ir::{
    BinaryOp, Block, CastOp, Condition, Flow, Function, Op, Query, Space, Span, Terminator, Type, UnaryOp, Value,
};
use rustc_hash::FxHashSet;

use super::control::Control;
use super::each_lane::joint_combiner;
use super::gather::Piece;
use super::independent::IndependentLoop;
use super::likely::LikelyStrides;
use super::memory::is_shuffled;
use super::slopes::{self, Slopes};
use super::tables::Tables;
use super::unroll_rows::RowLoop;
use super::{Shape, latency};
use crate::abi::Tile;
use crate::analysis::induction::Induction;
use crate::analysis::lanes::{UsedLanes, find_used};
use crate::analysis::loops::{Loop, Nest};
use crate::analysis::{definitions, inputs_of, uses};
use crate::optimise::Facts;
use crate::target::Registers;

/// For each lane.
const GATHER: f64 = 6.0;
const SCATTER: f64 = 8.0;
const LANE_BY_LANE: f64 = 3.0;
const ALONG_A_ROW: f64 = 1.5;
/// One work-item alone has a new cache line on each trip, which a bundle shares.
const DOWN_A_COLUMN: f64 = 12.0;
const CACHE_LINE: u64 = 64;
/// What one work-item loses when a branch waits for a load and is often mispredicted. A bundle overlaps those waits.
const DECIDING_LOAD: f64 = 20.0;
/// How much longer a bundle stays in a divergent loop than its average lane.
const IDLING: f64 = 1.5;
/// The same where the data gives each lane its number of trips, as the rows of a sparse matrix or a graph do.
const UNEVEN_IDLING: f64 = 3.0;
/// No trip is shorter than the addition that waits for the trip before.
const FLOAT_LATENCY: f64 = 16.0;
/// The part of all bundles that passes a test which picks out one id, or the first few of a group as a tree of sums does.
const PASSING: f64 = 0.25;
/// How many operations may lie between ids and a test of them.
const REACH: u32 = 4;
/// Going on to the next work-item or bundle, which is also done at each barrier.
const ROUND: f64 = 3.0;
/// How much longer code takes once some of its values are on the stack.
const CROWDED: f64 = 1.15;
const TRIPS: f64 = 12.0;

/// How often a block is taken to run.
pub fn weight(nest: &Nest, block: Block) -> f64 {
    TRIPS.powi(nest.depth(block).min(6) as i32)
}

#[derive(Clone, Copy, Debug)]
pub struct Estimate {
    /// The ratio of the time for a tile's work-items one by one to the time for a bundle.
    pub speed: f64,
    /// Where a bundle spends most.
    pub dearest: Span,
    /// Whether that is an access which goes lane by lane.
    pub is_scattered: bool,
}

/// `control` is that of a tile with the same rows and dimension.
pub fn estimate(function: &Function, control: &Control, facts: Facts, tile: Tile, registers: Registers) -> Estimate {
    let (nest, points_to) = (&control.nest, &facts.points_to(function, &control.nest.flow));
    let likely = control.likely_strides(function);
    let row_loops = nest.loops.keys().filter_map(|this| RowLoop::of(function, control, &likely, this));
    let along_rows = row_loops.flat_map(|row_loop| row_loop.accesses).collect();
    let (deciding, used) = (deciding(function, &nest.flow), find_used(function, &nest.flow));
    let slopes = slopes::analyse(function, &nest.flow, &control.shapes);
    let model = Model { function, control, likely, slopes, along_rows, deciding, used, facts, tile, registers };

    let shares = model.shares();
    let (mut outside, mut trips) = (Cost { alone: ROUND, together: ROUND }, SecondaryMap::<Loop, Cost>::new());
    let (mut most, mut dearest, mut is_scattered) = (0.0, Span::default(), false);
    for &block in &nest.flow.order {
        let (total, weight) =
            (nest.innermost(block).map_or(&mut outside, |this| &mut trips[this]), weight(nest, block));
        for &instruction in &function.blocks[block].instructions {
            let cost = model.instruction(instruction);
            total.alone += cost.alone * shares[block].alone;
            total.together += cost.together * shares[block].together;
            if weight * cost.together > most {
                (most, dearest) = (weight * cost.together, function.values[instruction].span);
                is_scattered = cost.together >= LANE_BY_LANE * f64::from(tile.width());
            }
        }
    }
    let idlings = PrimaryMap::<Loop, f64>::from_iter(nest.loops.keys().map(|this| model.idling(this)));
    for (this, data) in nest.loops.iter() {
        let induction = Induction { nest, homes: &control.homes, this };
        let carries_floats = function.blocks[data.header].params.iter().any(|&it| function.ty(it).scalar.is_float());
        let least = if carries_floats { FLOAT_LATENCY } else { 0.0 };
        let vectorised =
            nest.is_innermost(this).then(|| IndependentLoop::of(function, induction, points_to, registers));
        let trips_at_once = vectorised.flatten().map_or(1.0, |it| model.trips_at_once(induction, it.width));
        let idling = nest.around(data.header).map(|around| idlings[around]).fold(1.0, f64::max);
        let weight = weight(nest, data.header);
        outside.alone += weight * trips[this].alone.max(least * shares[data.header].alone) / trips_at_once;
        outside.together += weight * trips[this].together.max(least * shares[data.header].together) * idling;
    }
    let speed = outside.alone * f64::from(tile.width()) / outside.together;
    Estimate { speed, dearest, is_scattered }
}

/// How many times as fast the innermost loops get when a bundle of so many lanes is doubled. They gain where a trip
/// waits for the one before, and lose where their values no longer fit the registers.
pub fn gain_of_doubling(function: &Function, control: &Control, lanes: u16, registers: Registers) -> f64 {
    let Control { nest, homes, shapes, .. } = control;
    let cost = |instruction| match function.args(instruction).first() {
        _ if shapes[instruction] != Shape::Varying => 0.0,
        Some(&pointer) if !function.op(instruction).is_pure() && shapes[pointer] == Shape::Varying => {
            GATHER * f64::from(lanes)
        }
        _ => registers.cost(function.ty(instruction).bytes().max(1) * u32::from(lanes)) * steps(function, instruction),
    };
    let (mut before, mut after) = (1.0, 1.0);
    for this in nest.loops.keys().filter(|&this| nest.is_innermost(this)) {
        let induction = Induction { nest, homes, this };
        let (wait, work) = (latency::of_trip(function, induction), induction.instructions(function).map(cost).sum());
        before += weight(nest, induction.header()) * wait.max(work);
        // What is carried through the stack takes longer to come around.
        let carried = function.blocks[induction.header()].params.iter().filter(|&&it| shapes[it] == Shape::Varying);
        let bytes: u32 = carried.map(|&param| function.ty(param).bytes() * 2 * u32::from(lanes)).sum();
        let shared_wait = if bytes <= registers.bytes * registers.count * 3 / 4 { wait / 2.0 } else { wait };
        after += weight(nest, induction.header()) * shared_wait.max(work * CROWDED);
    }
    before / after
}

/// For how many simple instructions on vectors one keeps the processor busy.
fn steps(function: &Function, instruction: Value) -> f64 {
    use BinaryOp::*;
    match function.op(instruction) {
        Op::Binary(SDiv | UDiv | SRem | URem) => 20.0,
        Op::Binary(FDiv) | Op::Unary(UnaryOp::Sqrt) => 8.0,
        Op::Binary(Mul | SMulHigh | UMulHigh) if function.ty(instruction).bytes() == 8 => 6.0,
        _ => 1.0,
    }
}

/// A cost, or the share of one that is paid.
#[derive(Clone, Copy, Default)]
struct Cost {
    /// For one work-item.
    alone: f64,
    /// For a whole bundle.
    together: f64,
}

struct Model<'a> {
    function: &'a Function,
    control: &'a Control,
    likely: LikelyStrides,
    slopes: Slopes,
    along_rows: FxHashSet<Value>,
    deciding: EntitySet<Value>,
    used: UsedLanes,
    facts: Facts<'a>,
    tile: Tile,
    registers: Registers,
}

impl Model<'_> {
    /// The part of the work-items, and of the bundles, that is taken to run each block.
    fn shares(&self) -> SecondaryMap<Block, Cost> {
        let (function, nest) = (self.function, &self.control.nest);
        let mut shares = SecondaryMap::with_default(Cost { alone: 1.0, together: 1.0 });
        for &block in &nest.flow.order {
            let Some(parent) = nest.dominators.parent(block) else { continue };
            shares[block] = shares[parent];
            let Terminator::Branch(test, edges) = &function.blocks[parent].terminator else { continue };
            let is_side = nest.flow.predecessors(block) == [parent]
                && edges.iter().all(|edge| nest.innermost(edge.block) == nest.innermost(parent));
            if !is_side || self.control.shapes[*test] != Shape::Varying {
                continue;
            }
            let is_strided = |&value: &Value| self.control.shapes[value].stride_in_rows().is_some_and(|it| it != 0);
            let picks_one = (function.op(*test), edges[0].block) == (&Op::Compare(Condition::Eq), block)
                && function.args(*test).iter().any(is_strided);
            if picks_one || self.follows_from_local_ids(*test, REACH) {
                shares[block].alone *= if picks_one { PASSING / f64::from(self.tile.columns) } else { PASSING };
                shares[block].together *= PASSING;
            }
        }
        shares
    }

    /// How many times as fast one work-item gets through a loop of which it takes so many trips at a time.
    fn trips_at_once(&self, induction: Induction, width: u16) -> f64 {
        let registers = |value| (self.function.ty(value).bytes() * u32::from(width)).div_ceil(self.registers.bytes);
        let is_arithmetic = |&value: &Value| matches!(self.function.op(value), Op::Binary(_));
        let counts = Vec::from_iter(induction.instructions(self.function).filter(is_arithmetic).map(registers));
        f64::from(width) / 2.0 * counts.len() as f64 / f64::from(counts.iter().sum::<u32>())
    }

    fn idling(&self, this: Loop) -> f64 {
        if !self.control.is_divergent_loop(this) {
            return 1.0;
        }
        let limit = Induction { nest: &self.control.nest, homes: &self.control.homes, this }.limit(self.function);
        if limit.is_some_and(|limit| self.likely[limit.bound].is_none()) { UNEVEN_IDLING } else { IDLING }
    }

    fn follows_from_local_ids(&self, value: Value, reach: u32) -> bool {
        match self.function.op(value) {
            Op::WorkItem(query, _) => !matches!(query, Query::GlobalId | Query::GroupId),
            op if op.is_lanewise() && reach > 0 => {
                self.function.args(value).iter().all(|&arg| self.follows_from_local_ids(arg, reach - 1))
            }
            _ => self.control.shapes[value] == Shape::Uniform,
        }
    }

    fn instruction(&self, instruction: Value) -> Cost {
        let (function, lanes) = (self.function, f64::from(self.tile.width()));
        let (args, ty) = (function.args(instruction), function.ty(instruction));
        let (alone, together) = match (function.op(instruction), self.control.shapes[instruction]) {
            // These go into the address of an access, or only name its parts.
            (Op::PtrAdd | Op::Element { .. } | Op::Cast(CastOp::SignExtend | CastOp::ZeroExtend), _) => (0.0, 0.0),
            (Op::Extract(_) | Op::Build, _) => (0.0, 0.0),
            (Op::Barrier, _) => (ROUND, ROUND),
            (_, shape) if shape.has_unrelated_rows() => (1.0, self.tile.rows.into()),
            (_, shape) if shape != Shape::Varying => (1.0, 1.0),
            (Op::Load { .. }, _) if self.deciding.contains(instruction) => {
                (DECIDING_LOAD, self.access(instruction, ty))
            }
            (Op::Load { .. }, _) if self.walks_a_column(instruction) => (DOWN_A_COLUMN, self.access(instruction, ty)),
            (Op::Load { .. }, _) => (ty.lanes.into(), self.access(instruction, ty)),
            (Op::Store { .. }, _) => {
                (1.0 + f64::from(function.ty(args[1]).lanes), self.access(instruction, function.ty(args[1])))
            }
            // Only one of the lanes that try at one address succeeds, and the others try again.
            (Op::CompareExchange, _) if self.control.shapes[args[0]] == Shape::Uniform => (20.0, 10.0 * lanes * lanes),
            (&Op::Atomic(op, _), _)
                if self.control.shapes[args[0]] == Shape::Uniform
                    && joint_combiner(op, self.used[instruction] != 0).is_some() =>
            {
                (4.0, 4.0 + LANE_BY_LANE * lanes.log2())
            }
            (Op::Atomic(..) | Op::CompareExchange | Op::Host(_) | Op::Call(_), _) => {
                (4.0, (4.0 + LANE_BY_LANE) * lanes)
            }
            _ => (1.0, self.vector(ty, self.tile.width())),
        };
        Cost { alone, together }
    }

    fn walks_a_column(&self, load: Value) -> bool {
        let (function, Control { nest, homes, shapes, .. }) = (self.function, self.control);
        let (pointer, bytes) = (function.args(load)[0], i64::from(function.ty(load).bytes()));
        let leaps = |this| {
            let step = Induction { nest, homes, this }.constant_step(function, pointer);
            step.is_none_or(|step| step.unsigned_abs() >= CACHE_LINE)
        };
        function.ty(pointer).space() == Some(Space::Global)
            && shapes[pointer].stride_in_rows() == Some(bytes)
            && nest.innermost(homes[load]).is_some_and(leaps)
    }

    fn vector(&self, ty: Type, lanes: u16) -> f64 {
        self.registers.cost(ty.bytes().max(1) * u32::from(lanes))
    }

    fn access(&self, access: Value, ty: Type) -> f64 {
        let (pointer, is_store) = (self.function.args(access)[0], self.function.op(access).has_effect());
        let (shape, lanes) = (self.control.shapes[pointer], f64::from(self.tile.width()));
        let is_private = self.function.ty(pointer).space() == Some(Space::Private) && !self.function.slots.is_empty();
        let is_regular = match shape.stride_in_rows() {
            Some(0) => true,
            Some(stride) => !is_private && is_shuffled(stride, ty, is_store),
            None if is_store => self.likely[pointer] == Some(ty.bytes().into()),
            None => self.likely[pointer].is_some_and(|stride| is_shuffled(stride, ty, false)),
        };
        if is_regular {
            let rows = match shape {
                Shape::Rows { step: Some(0), .. } => return self.vector(ty, self.tile.columns),
                Shape::Rows { .. } | Shape::Varying => self.tile.rows,
                _ => 1,
            };
            return f64::from(rows) * self.vector(ty, self.tile.width() / rows) + f64::from(rows - 1);
        }
        let &Self { function, ref likely, ref slopes, facts, registers, .. } = self;
        let tables = Tables { function, shapes: &self.control.shapes, likely, slopes, facts, registers };
        if let Some(lookup) = tables.lookup(access, self.tile) {
            return f64::from(lookup.steps(registers)) * self.vector(Type::I32, self.tile.width());
        }
        if self.along_rows.contains(&access) {
            return ALONG_A_ROW * lanes * f64::from(ty.bytes().div_ceil(4));
        }
        let element = if is_store { SCATTER } else { GATHER };
        let piece = |(_, piece)| match piece {
            Piece::Element => element,
            Piece::Pair => 1.3 * element,
            Piece::Plain(count) => LANE_BY_LANE + f64::from(count).min(8.0),
        };
        lanes
            * Piece::cover(ty, if is_store { u64::MAX } else { self.used[access] }).into_iter().map(piece).sum::<f64>()
    }
}

/// The values on which some branch depends.
fn deciding(function: &Function, flow: &Flow) -> EntitySet<Value> {
    inputs_of(function, flow, flow.order.iter().filter_map(|&block| function.blocks[block].terminator.operand()))
}

/// The most words that are live at once, were these blocks to repeat in this order.
pub fn pressure(function: &Function, blocks: &[Block], words: impl Fn(Value) -> u32 + Copy) -> u32 {
    let inside: FxHashSet<Value> = blocks.iter().flat_map(|&block| definitions(function, block)).collect();
    let used = blocks.iter().flat_map(|&block| uses(function, block));
    let mut live: FxHashSet<Value> = used.filter(|&value| !inside.contains(&value)).collect();
    let mut now: u32 = live.iter().map(|&value| words(value)).sum();
    let mut most = now;
    for data in blocks.iter().rev().map(|&block| &function.blocks[block]) {
        now += data.terminator.uses().filter(|&value| live.insert(value)).map(words).sum::<u32>();
        for &value in data.instructions.iter().rev().chain(&data.params) {
            most = most.max(now);
            now -= if live.remove(&value) { words(value) } else { 0 };
            now += function.args(value).iter().copied().filter(|&arg| live.insert(arg)).map(words).sum::<u32>();
        }
    }
    most
}
