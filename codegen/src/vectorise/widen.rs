//! Rebuilds a linearised function for a whole bundle. A varying value becomes a vector; a uniform or strided one stays
//! the scalar of the first lane, and is spread out only where a vector is needed.

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{Args, BinaryOp, Block, Builder, Edge, Flow, Function, Op, Scalar, Space, Terminator, Type, Value};
use rustc_hash::FxHashMap;

use super::likely::{self, LikelyStrides};
use super::shape::{self, Lockstep, Shape, Shapes, Sources};
use super::steps;
use crate::analysis::uses;

pub fn run(source: &Function, sources: &Sources, width: u16) -> Function {
    let flow = Flow::new(source);
    let shapes = shape::analyse(source, &flow, sources, &Lockstep);
    let form = |value: Value| match shapes[value] {
        Shape::Varying => source.ty(value).with_lanes(width),
        _ => source.ty(value),
    };
    let params = source.blocks[Function::ENTRY].params.iter().map(|&param| form(param)).collect();
    let result = if source.result == Type::VOID { Type::VOID } else { source.result.with_lanes(width) };
    let mut function = Function::declare(source.name.clone(), params, result);

    let mut values = SecondaryMap::new();
    let mut blocks = SecondaryMap::with_default(Function::ENTRY);
    for &block in &flow.order {
        blocks[block] = function.add_block();
        for &param in &source.blocks[block].params {
            values[param] = Some(function.add_param(blocks[block], form(param)));
        }
    }
    let mut used = EntitySet::new();
    used.extend(flow.order.iter().flat_map(|&block| uses(source, block)));
    let mask = function.constant(Type::BOOL.with_lanes(width), 1);
    let mut widener = Widener {
        source,
        likely: likely::analyse(source, &flow, &shapes),
        shapes: &shapes,
        used,
        width,
        builder: Builder::at(&mut function, Function::ENTRY),
        values,
        components: FxHashMap::default(),
        mask,
    };
    for &block in &flow.order {
        widener.builder.switch_to(blocks[block]);
        for &instruction in &source.blocks[block].instructions {
            widener.instruction(instruction);
        }
        widener.terminator(block, &blocks);
    }
    function
}

pub struct Widener<'a> {
    pub source: &'a Function,
    pub shapes: &'a Shapes,
    pub likely: LikelyStrides,
    pub used: EntitySet<Value>,
    pub width: u16,
    pub builder: Builder<'a>,
    /// The lanes that the current instruction is for. At least one is active wherever memory is touched.
    pub mask: Value,
    values: SecondaryMap<Value, Option<Value>>,
    /// For a work-item's vector that was loaded or returned and varies, each component across the bundle.
    components: FxHashMap<Value, Vec<Value>>,
}

impl Widener<'_> {
    /// A uniform or strided value in the first lane.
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
        let first = self.scalar(value);
        let (ty, width) = (self.source.ty(value).with_lanes(self.width), self.width);
        match (self.shapes[value], self.source.op(value)) {
            (Shape::Varying, _) => first,
            (_, &Op::Const(bits)) => self.builder.constant(ty, bits),
            (Shape::Uniform, _) => self.builder.splat(first, width),
            (Shape::Strided(stride), _) => {
                let spread = self.builder.splat(first, width);
                if ty.scalar.is_pointer() {
                    let steps = steps(&mut self.builder, Scalar::I64, stride, width);
                    return self.builder.ptr_add(spread, steps);
                }
                let steps = steps(&mut self.builder, ty.scalar, stride, width);
                self.builder.binary(BinaryOp::Add, spread, steps)
            }
        }
    }

    /// Each component of a work-item's scalar or vector, in every lane.
    pub fn components(&mut self, value: Value) -> Vec<Value> {
        let source = self.source;
        match source.op(value) {
            Op::Build => source.args(value).iter().map(|&component| self.vector(component)).collect(),
            _ => vec![self.vector(value)],
        }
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
            Op::Any => {
                let mask = self.vector(data.args[0]);
                vec![self.builder.emit(Op::Any, &[mask], Type::BOOL)]
            }
            Op::SubGroup(op) => Vec::from_iter(self.sub_group(op, &data.args)),
            _ if self.shapes[instruction] != Shape::Varying => {
                let args: Args = data.args.iter().map(|&arg| self.scalar(arg)).collect();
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
            Op::Load { .. } => self.load(data.args[0], data.ty),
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
            let passed = edge.args.iter().zip(&source.blocks[edge.block].params);
            let form = |(&arg, &param): (&Value, &Value)| match self.shapes[param] {
                Shape::Varying => self.vector(arg),
                _ => self.scalar(arg),
            };
            Edge { block: blocks[edge.block], args: passed.map(form).collect() }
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
