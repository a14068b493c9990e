//! Rebuilds a linearised function for a few work-items that each keep registers of their own.
//!
//! What differs between them is done once for each, one right after another, so the processor has independent work
//! while one waits for a result. The kernel's own vectors stay whole. What is uniform is still done once.
//!
//! ```text
//! i = workitem.globalid.0        i0 = workitem.globalid.0;  i1 = add i0, 1
//! x = mul i, k                   x0 = mul i0, k;            x1 = mul i1, k
//! ```

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Args, BinaryOp, Block, Builder, Edge, Flow, Function, Op, Terminator, Type, Value};

use super::advance;
use super::shape::{self, Lockstep, Shape, Shapes, Sources};

pub fn run(source: &Function, sources: &Sources) -> Function {
    let (flow, count) = (Flow::new(source), sources.tile().width());
    let shapes = shape::analyse(source, &flow, sources, &Lockstep);
    let entry = &source.blocks[Function::ENTRY].params;
    let form = |&param: &Value| {
        source.ty(param).with_lanes(if shapes[param] == Shape::Varying { count } else { source.ty(param).lanes })
    };
    let mut function = Function::declare(source.name.clone(), entry.iter().map(form).collect(), source.result);
    let builder = Builder::define(&mut function);
    let mut this =
        Interleaver { source, shapes: &shapes, count, builder, copies: SecondaryMap::new(), masks: Args::new() };
    for (index, &param) in entry.iter().enumerate() {
        this.copies[param] = this.lanes_of(this.builder.param(index), shapes[param]);
    }

    let mut blocks = SecondaryMap::with_default(Function::ENTRY);
    for &block in &flow.order[1..] {
        blocks[block] = this.builder.add_block();
        for &param in &source.blocks[block].params {
            let copies =
                (0..this.copy_count(param)).map(|_| this.builder.function.add_param(blocks[block], source.ty(param)));
            this.copies[param] = copies.collect();
        }
    }
    for &block in &flow.order {
        this.builder.switch_to(blocks[block]);
        source.blocks[block].instructions.iter().for_each(|&instruction| this.instruction(instruction));
        this.terminator(block, &blocks);
    }
    function
}

struct Interleaver<'a> {
    source: &'a Function,
    shapes: &'a Shapes,
    count: u16,
    builder: Builder<'a>,
    /// One for a uniform value, and else one for each work-item.
    copies: SecondaryMap<Value, Args>,
    /// Whether each work-item takes part in the current instruction.
    masks: Args,
}

impl Interleaver<'_> {
    fn copy_count(&self, value: Value) -> u16 {
        if self.shapes[value] == Shape::Uniform { 1 } else { self.count }
    }

    fn copy(&mut self, value: Value, item: u16) -> Value {
        let ty = self.source.ty(value);
        match *self.source.op(value) {
            Op::Const(bits) => self.builder.constant(ty, bits),
            Op::Undef => self.builder.function.undef(ty),
            _ => self.copies[value][usize::from(item) % self.copies[value].len()],
        }
    }

    /// The copies of what the bundle is given: a vector if it is varying, and else the first work-item's value.
    fn lanes_of(&mut self, given: Value, shape: Shape) -> Args {
        let lane = |item: u16| match shape.stride() {
            Some(stride) => advance(&mut self.builder, given, stride.wrapping_mul(item.into())),
            None => self.builder.extract(given, item),
        };
        if shape == Shape::Uniform { Args::from_iter([given]) } else { (0..self.count).map(lane).collect() }
    }

    fn instruction(&mut self, instruction: Value) {
        let data = &self.source.values[instruction];
        self.builder.span = data.span;
        self.copies[instruction] = match data.op {
            Op::Activate => {
                self.masks = (0..self.count).map(|item| self.copy(data.args[0], item)).collect();
                return;
            }
            Op::Any if !self.source.ty(data.args[0]).is_vector() => {
                let votes: Args = (0..self.count).map(|item| self.copy(data.args[0], item)).collect();
                votes
                    .into_iter()
                    .reduce(|one, other| self.builder.binary(BinaryOp::Or, one, other))
                    .into_iter()
                    .collect()
            }
            Op::WorkItem(..) => {
                let first = self.builder.emit(data.op.clone(), &[], data.ty);
                self.lanes_of(first, self.shapes[instruction])
            }
            // Some work-item is active wherever memory is touched.
            _ if data.op.is_pure() || self.shapes[instruction] == Shape::Uniform => {
                (0..self.copy_count(instruction)).map(|item| self.repeat(instruction, item)).collect()
            }
            _ => (0..self.count).map(|item| self.repeat_if_active(instruction, item)).collect(),
        };
    }

    fn repeat(&mut self, instruction: Value, item: u16) -> Value {
        let data = &self.source.values[instruction];
        let args: Args = data.args.iter().map(|&arg| self.copy(arg, item)).collect();
        self.builder.emit(data.op.clone(), &args, data.ty)
    }

    fn repeat_if_active(&mut self, instruction: Value, item: u16) -> Value {
        let (mask, ty) = (self.masks[usize::from(item)], self.source.ty(instruction));
        if self.builder.function.as_constant(mask) == Some(1) {
            return self.repeat(instruction, item);
        }
        let [active, after] = [(); 2].map(|()| self.builder.add_block());
        let merged = (ty != Type::VOID).then(|| self.builder.function.add_param(after, ty));
        let nothing = merged.map(|_| self.builder.function.undef(ty));
        self.builder.branch(mask, active, Edge::new(after, nothing.as_slice()));
        self.builder.switch_to(active);
        let result = self.repeat(instruction, item);
        self.builder.jump(Edge::new(after, merged.map(|_| result).as_slice()));
        self.builder.switch_to(after);
        merged.unwrap_or(result)
    }

    fn terminator(&mut self, block: Block, blocks: &SecondaryMap<Block, Block>) {
        let source = self.source;
        let mut terminator = source.blocks[block].terminator.clone();
        if let Terminator::Branch(condition, _) = &mut terminator {
            assert_eq!(self.shapes[*condition], Shape::Uniform, "only uniform branches survive linearisation");
            *condition = self.copy(*condition, 0);
        }
        for edge in terminator.edges_mut() {
            let mut args = Args::new();
            for (&arg, &param) in edge.args.iter().zip(&source.blocks[edge.block].params) {
                args.extend((0..self.copy_count(param)).map(|item| self.copy(arg, item)));
            }
            *edge = Edge { block: blocks[edge.block], args };
        }
        self.builder.function.blocks[self.builder.block].terminator = terminator;
    }
}
