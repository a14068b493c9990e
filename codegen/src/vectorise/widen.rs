//! Rebuilds a linearised function for a whole bundle, with a lane for each work-item.
//!
//! The kernel's own vectors must have been split. A varying value becomes a vector. A uniform or strided one stays the
//! scalar of the first lane, and is spread out only where a vector is needed. Afterwards no `Activate` is left: each
//! access has its mask.
//!
//! ```text
//! activate c             p = element.4 a, first_id
//! p = element.4 a, id    x: f32x16 = maskedload p, c
//! x: f32 = load p        ks = splat k
//! y = fmul x, k          y = fmul x, ks
//! ```

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Args, BinaryOp, Block, Builder, Edge, Flow, Function, Op, Scalar, Space, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use super::likely::{self, LikelyStrides};
use super::pack::Transpositions;
use super::shape::{self, Lockstep, Shape, Shapes, Sources};
use super::slopes::{self, Slopes};
use super::steps;
use super::tables::Tables;
use super::updates::{self, Updates};
use crate::abi::Tile;
use crate::analysis::bounds::Bounds;
use crate::analysis::lanes::{UsedLanes, find_used};
use crate::edit::memory::{in_memory, store_any};
use crate::optimise::Facts;
use crate::target::Registers;

pub fn run(function: &mut Function, sources: &Sources, registers: Registers, facts: Facts) -> Transpositions {
    let transpositions;
    (*function, transpositions) = widened(function, sources, registers, facts);
    transpositions
}

fn widened(source: &Function, sources: &Sources, registers: Registers, facts: Facts) -> (Function, Transpositions) {
    let (flow, tile) = (Flow::new(source), sources.tile());
    let (shapes, width) = (shape::analyse(source, &flow, sources, &Lockstep), tile.width());
    let entry = &source.blocks[Function::ENTRY].params;
    let params = entry.iter().map(|&param| given_type(source.ty(param), shapes[param], tile)).collect();
    let result = if source.result == Type::VOID { Type::VOID } else { source.result.with_lanes(width) };
    let mut function = Function::declare(source.name.clone(), params, result);
    let mask = function.constant(Type::BOOL.with_lanes(width), 1);
    let mut widener = Widener {
        source,
        likely: likely::analyse(source, &flow, &shapes, &sources.kept_strides),
        slopes: slopes::analyse(source, &flow, &shapes),
        shapes: &shapes,
        used: find_used(source, &flow),
        tile,
        width,
        registers,
        bounds: sources.bounds,
        facts,
        builder: Builder::define(&mut function),
        values: SecondaryMap::new(),
        by_row: FxHashMap::default(),
        components: FxHashMap::default(),
        mask,
        updates: updates::find(source, &flow),
        transpositions: Transpositions::default(),
    };
    entry.iter().enumerate().for_each(|(index, &param)| widener.take_given(param, widener.builder.param(index)));
    let mut blocks = SecondaryMap::with_default(Function::ENTRY);
    for &block in &flow.order[1..] {
        blocks[block] = widener.builder.add_block();
        source.blocks[block].params.iter().for_each(|&param| widener.add_param(blocks[block], param));
    }
    for &block in &flow.order {
        widener.builder.switch_to(blocks[block]);
        for &instruction in &source.blocks[block].instructions {
            widener.instruction(instruction);
        }
        widener.terminator(block, &blocks);
    }
    let transpositions = widener.transpositions;
    (function, transpositions)
}

/// How a bundle is given a work-item's scalar: with a lane for each work-item or each row, or as that of the first.
fn given_type(ty: Type, shape: Shape, tile: Tile) -> Type {
    match shape {
        Shape::Varying => ty.with_lanes(tile.width()),
        _ if shape.has_unrelated_rows() => ty.with_lanes(tile.rows),
        _ => ty,
    }
}

pub struct Widener<'a> {
    pub source: &'a Function,
    pub shapes: &'a Shapes,
    pub likely: LikelyStrides,
    slopes: Slopes,
    pub used: UsedLanes,
    pub tile: Tile,
    /// The tile's, except while one of its rows is accessed.
    pub width: u16,
    pub registers: Registers,
    pub bounds: Bounds,
    facts: Facts<'a>,
    pub builder: Builder<'a>,
    /// The lanes that the current instruction is for. At least one is active wherever memory is touched.
    pub mask: Value,
    values: SecondaryMap<Value, Option<Value>>,
    /// For a value whose rows are unrelated, the first lane of each.
    pub by_row: FxHashMap<Value, Args>,
    /// For a work-item's vector that was loaded or returned and varies, each component across the bundle.
    components: FxHashMap<Value, Vec<Value>>,
    updates: Updates,
    pub transpositions: Transpositions,
}

impl Widener<'_> {
    fn take_given(&mut self, param: Value, given: Value) {
        if self.shapes[param].has_unrelated_rows() {
            let rows = (0..self.tile.rows).map(|row| self.builder.extract(given, row)).collect();
            self.by_row.insert(param, rows);
        } else {
            self.values[param] = Some(given);
        }
    }

    fn add_param(&mut self, block: Block, param: Value) {
        let (ty, shape, function) = (self.source.ty(param), self.shapes[param], &mut *self.builder.function);
        if shape.has_unrelated_rows() {
            self.by_row.insert(param, (0..self.tile.rows).map(|_| function.add_param(block, ty)).collect());
        } else {
            self.values[param] = Some(function.add_param(block, given_type(ty, shape, self.tile)));
        }
    }

    /// In the first lane, a value from which the other lanes follow.
    pub fn scalar(&mut self, value: Value) -> Value {
        let ty = self.source.ty(value);
        match *self.source.op(value) {
            Op::Const(bits) => self.builder.constant(ty, bits),
            Op::Undef => self.builder.function.undef(ty),
            _ => self.values[value].expect("definitions are widened before their uses"),
        }
    }

    /// A work-item's scalar in every lane.
    pub fn vector(&mut self, value: Value) -> Value {
        if let Shape::Rows { stride, .. } = self.shapes[value] {
            let firsts = self.in_rows(value);
            return self.spread_rows(&firsts, stride);
        }
        let first = self.scalar(value);
        self.shapes[value].stride().map_or(first, |stride| self.spread(first, stride, self.width))
    }

    /// The vector `first, first + stride, …`.
    pub fn spread(&mut self, first: Value, stride: i64, lanes: u16) -> Value {
        let builder = &mut self.builder;
        let ty = builder.ty(first);
        let all = match builder.function.as_constant(first) {
            Some(bits) => builder.constant(ty.with_lanes(lanes), bits),
            None => builder.splat(first, lanes),
        };
        if stride == 0 {
            return all;
        }
        let steps = steps(builder, if ty.scalar.is_pointer() { Scalar::I64 } else { ty.scalar }, stride, lanes);
        if ty.scalar.is_pointer() { builder.ptr_add(all, steps) } else { builder.binary(BinaryOp::Add, all, steps) }
    }

    /// The address of stack memory for a value.
    pub fn stack_memory(&mut self, ty: Type) -> Value {
        let slot = self.builder.function.add_slot(in_memory(ty).bytes().into(), 16);
        self.builder.slot_address(slot)
    }

    /// The address of a copy on the stack.
    pub fn spilled(&mut self, vector: Value) -> Value {
        let copy = self.stack_memory(self.builder.ty(vector));
        store_any(&mut self.builder, copy, vector);
        copy
    }

    /// Each component of a work-item's scalar or vector, in every lane.
    pub fn components(&mut self, value: Value) -> Vec<Value> {
        let source = self.source;
        match source.op(value) {
            Op::Build => source.args(value).iter().map(|&component| self.vector(component)).collect(),
            _ => vec![self.vector(value)],
        }
    }

    fn in_first_lane(&mut self, value: Value) -> Value {
        match self.by_row.get(&value) {
            Some(rows) => rows[0],
            None => self.scalar(value),
        }
    }

    fn tables(&self) -> Tables<'_> {
        let &Self { source: function, shapes, ref likely, ref slopes, facts, registers, .. } = self;
        Tables { function, shapes, likely, slopes, facts, registers }
    }

    pub fn is_full(&self) -> bool {
        self.builder.function.as_constant(self.mask) == Some(1)
    }

    fn instruction(&mut self, instruction: Value) {
        let data = &self.source.values[instruction];
        self.builder.span = data.span;
        let components = match data.op {
            Op::Activate => {
                self.mask = self.vector(data.args[0]);
                return;
            }
            Op::Any => vec![self.any(data.args[0])],
            Op::SubGroup(op) => Vec::from_iter(self.sub_group(op, &data.args)),
            _ if self.shapes[instruction].has_unrelated_rows() => return self.for_each_row(instruction),
            _ if self.shapes[instruction] != Shape::Varying => {
                let args: Args = data.args.iter().map(|&arg| self.in_first_lane(arg)).collect();
                vec![self.builder.emit(data.op.clone(), &args, data.ty)]
            }
            // Its user looks through it.
            Op::Build => return,
            Op::Extract(lane) => vec![self.components[&data.args[0]][usize::from(lane)]],
            // A vector access could be merged with another. Only work-items that count on lockstep would notice that
            // in local memory, and they need the vector.
            Op::Load { volatile: true } | Op::Store { volatile: true }
                if self.source.ty(data.args[0]).space().is_some_and(|space| space.includes(Space::Global)) =>
            {
                self.each_lane(instruction)
            }
            Op::Load { .. } if let Some(lookup) = self.tables().lookup(instruction, self.tile) => self.look_up(lookup),
            Op::Load { .. } => self.load(data.args[0], data.ty, self.used[instruction]),
            Op::Store { .. }
                if self.is_always_scattered(data.args[0], self.source.ty(data.args[1]))
                    && let Some(&old) = self.updates.get(&instruction) =>
            {
                return self.update_each_lane(data.args[0], old, data.args[1]);
            }
            Op::Store { .. } => return self.store(data.args[0], data.args[1]),
            _ if data.op.is_lanewise() || matches!(data.op, Op::PointsInto(_)) => {
                let args: Args = data.args.iter().map(|&arg| self.vector(arg)).collect();
                vec![self.builder.emit(data.op.clone(), &args, data.ty.with_lanes(self.width))]
            }
            _ => self.each_lane(instruction),
        };
        if let [only] = components[..] {
            self.values[instruction] = Some(only);
        } else {
            self.components.insert(instruction, components);
        }
    }

    fn terminator(&mut self, block: Block, blocks: &SecondaryMap<Block, Block>) {
        let source = self.source;
        let mut edge = |edge: &Edge| {
            let mut args = Args::new();
            for (&arg, &param) in edge.args.iter().zip(&source.blocks[edge.block].params) {
                match self.shapes[param] {
                    Shape::Varying => args.push(self.vector(arg)),
                    shape if shape.has_unrelated_rows() => args.extend(self.in_rows(arg)),
                    _ => args.push(self.scalar(arg)),
                }
            }
            Edge { block: blocks[edge.block], args }
        };
        let terminator = match &source.blocks[block].terminator {
            Terminator::Jump(only) => Terminator::Jump(edge(only)),
            Terminator::Branch(condition, edges) => {
                let edges = edges.each_ref().map(edge);
                assert_eq!(self.shapes[*condition], Shape::Uniform, "only uniform branches survive linearisation");
                Terminator::Branch(self.scalar(*condition), edges)
            }
            Terminator::Return(result) => Terminator::Return(result.map(|result| self.vector(result))),
            Terminator::Open => Terminator::Open,
        };
        self.builder.function.blocks[self.builder.block].terminator = terminator;
    }
}
