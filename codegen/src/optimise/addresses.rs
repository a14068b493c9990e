//! Rewrites each address in a small object as its origin, plus a scaled 32-bit index, plus a constant.
//!
//! In an object well under 2 GiB, the low 32 bits of the offset decide the address, however the source extended,
//! truncated or wrapped its indices. In that form strides are exact, gathers take 32-bit indices, and neighbouring
//! accesses share all but their constant. A pointer that may lead into a larger object, or from one object to another,
//! keeps its 64 bits, and the vectoriser tests its stride for each bundle.
//!
//! ```text
//! j = add i, 1           e = element.4 a, i
//! wide = signextend j    p = ptradd e, 4
//! bytes = mul wide, 4
//! p = ptradd a, bytes
//! ```

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{BinaryOp, Block, Builder, CastOp, Edge, Flow, Function, Op, Scalar, Type, Value};
use rustc_hash::FxHashMap;

use super::Facts;
use crate::abi::MAX_DISPLACEMENT;
use crate::analysis::homes;
use crate::analysis::points_to::PointsTo;
use crate::analysis::trace::{Sources, origins};
use crate::edit::{Rewrite, rewrite};

/// How many operations of one address are taken apart.
const MAX_STEPS: u32 = 32;

/// Addresses in slots are left until those have their places. One that is narrow already gives up its constant.
pub fn run(function: &mut Function, facts: Facts) -> bool {
    let flow = Flow::new(function);
    let mut pass = Narrowing {
        origins: origins(function, &flow),
        points_to: facts.points_to(function, &flow),
        homes: homes(function, &flow),
        offsets: FxHashMap::default(),
        flow,
    };
    let walkers = pass.add_offset_params(function);
    rewrite(function, |builder, instruction| {
        let function = &*builder.function;
        match (function.op(instruction), function.args(instruction)) {
            (Op::Load { .. } | Op::Store { .. } | Op::Atomic(..) | Op::CompareExchange, &[pointer, ..])
                if pass.is_derived(function, pointer) =>
            {
                builder.function.values[instruction].args[0] = pass.address(builder, pointer);
            }
            (Op::Select | Op::PtrAdd | Op::Element { .. }, _) if pass.is_derived(function, instruction) => {
                pass.record(builder, instruction)
            }
            _ => {}
        }
        Rewrite::Keep
    });
    pass.pass_offsets(function, &walkers);
    !pass.offsets.is_empty()
}

struct Narrowing {
    flow: Flow,
    origins: Sources,
    points_to: PointsTo,
    homes: SecondaryMap<Value, Block>,
    /// Each derived pointer's distance from its origin.
    offsets: FxHashMap<Value, Sum>,
}

/// A number of bytes, modulo 2^32.
#[derive(Clone, Default)]
struct Sum {
    /// Integers, of which only the low 32 bits count, and their factors.
    terms: Vec<(Value, i64)>,
    constant: i64,
    /// The factors that were applied in 64 bits, or-ed. Only their common low zeros can become the scale.
    wide_factors: i64,
}

impl Sum {
    fn of(bytes: Value) -> Self {
        Self { terms: vec![(bytes, 1)], constant: 0, wide_factors: 1 }
    }

    fn add(&mut self, function: &Function, value: Value, factor: i64, was_wide: bool, steps: &mut u32) {
        let scalar = function.ty(value).scalar;
        let is_wide = was_wide && scalar == Scalar::I64;
        if was_wide && !is_wide {
            self.wide_factors |= factor;
        }
        let args = function.args(value);
        let constant = args.get(1).and_then(|&arg| function.as_constant(arg)).map(|bits| bits as i64);
        *steps += 1;
        let is_spent = *steps > MAX_STEPS;
        let mut add =
            |sum: &mut Self, value, by: i64| sum.add(function, value, factor.wrapping_mul(by), is_wide, steps);
        match (function.op(value), constant) {
            (&Op::Const(bits), _) => self.constant = self.constant.wrapping_add(factor.wrapping_mul(bits as i64)),
            _ if is_spent => self.add_term(value, factor, is_wide),
            (Op::Binary(op @ (BinaryOp::Add | BinaryOp::Sub)), _) => {
                add(self, args[0], 1);
                add(self, args[1], if *op == BinaryOp::Add { 1 } else { -1 });
            }
            (Op::Binary(BinaryOp::Mul), Some(by)) => add(self, args[0], by),
            (Op::Binary(BinaryOp::Shl), Some(by)) => add(self, args[0], 1 << (by as u32 % scalar.bits())),
            (Op::Cast(CastOp::ZeroExtend | CastOp::SignExtend | CastOp::Truncate), _)
                if function.ty(args[0]).scalar.bits() >= 32 =>
            {
                add(self, args[0], 1);
            }
            _ => self.add_term(value, factor, is_wide),
        }
    }

    fn add_term(&mut self, value: Value, factor: i64, is_wide: bool) {
        self.wide_factors |= if is_wide { factor } else { 0 };
        match self.terms.iter_mut().find(|(term, _)| *term == value) {
            Some((_, total)) => *total = total.wrapping_add(factor),
            None => self.terms.push((value, factor)),
        }
    }
}

impl Narrowing {
    fn is_derived(&self, function: &Function, pointer: Value) -> bool {
        let origin = self.origins.of(pointer);
        // Anything else may be an integer in disguise, with the real address in the offset.
        let is_object = matches!(function.op(origin), Op::Param | Op::Select | Op::Load { .. } | Op::GlobalAddress(_));
        origin != pointer && is_object && self.points_to.of(function, pointer).are_small()
    }

    /// Gives each parameter that walks through one object a twin that holds its offset. Lists their positions.
    fn add_offset_params(&mut self, function: &mut Function) -> SecondaryMap<Block, Vec<usize>> {
        let mut walkers = SecondaryMap::<Block, Vec<usize>>::new();
        for &block in &self.flow.order {
            for (index, param) in function.blocks[block].params.clone().into_iter().enumerate() {
                if self.is_derived(function, param) {
                    let twin = function.add_param(block, Type::I32);
                    self.homes[twin] = block;
                    self.offsets.insert(param, Sum::of(twin));
                    walkers[block].push(index);
                }
            }
        }
        walkers
    }

    fn pass_offsets(&self, function: &mut Function, walkers: &SecondaryMap<Block, Vec<usize>>) {
        for &block in &self.flow.order {
            let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
            for Edge { block: target, args } in terminator.edges_mut() {
                for &index in &walkers[*target] {
                    args.push(self.total(&mut Builder::at(function, block), &self.offset(args[index]), 0));
                }
            }
            function.blocks[block].terminator = terminator;
        }
    }

    fn offset(&self, pointer: Value) -> Sum {
        self.offsets.get(&pointer).cloned().unwrap_or_default()
    }

    fn record(&mut self, builder: &mut Builder, pointer: Value) {
        const MAX_TERMS: usize = 12;
        let sum = match *builder.function.args(pointer) {
            [condition, x, y] => {
                let [x, y] = [x, y].map(|side| self.total(builder, &self.offset(side), 0));
                Sum::of(builder.select(condition, x, y))
            }
            [base, bytes, ..] => {
                let mut sum = self.offset(base);
                let scale = if let &Op::Element { scale } = builder.function.op(pointer) { scale } else { 1 };
                sum.add(builder.function, bytes, scale.into(), true, &mut 0);
                if sum.terms.len() > MAX_TERMS { Sum::of(self.total(builder, &sum, 0)) } else { sum }
            }
            _ => return,
        };
        self.offsets.insert(pointer, sum);
    }

    fn address(&self, builder: &mut Builder, pointer: Value) -> Value {
        let mut sum = self.offset(pointer);
        let constant = i64::from(sum.constant as i32);
        let displacement = if constant.abs() <= MAX_DISPLACEMENT { constant } else { 0 };
        // A constant that wrapped in 32 bits did so in units of the scale.
        let shift = (sum.wide_factors | (sum.constant - displacement)).trailing_zeros().min(3);
        sum.constant = sum.constant.wrapping_sub(displacement);
        let index = self.total(builder, &sum, shift);
        let origin = self.origins.of(pointer);
        let element = builder.emit(Op::Element { scale: 1 << shift }, &[origin, index], builder.ty(origin));
        builder.offset(element, displacement)
    }

    /// The sum in units of `1 << shift`. Terms are added in the order of their definitions, so that the part
    /// that a loop does not change can be hoisted.
    fn total(&self, builder: &mut Builder, sum: &Sum, shift: u32) -> Value {
        let mut terms = sum.terms.clone();
        terms.sort_by_key(|&(term, _)| (self.flow.position(self.homes[term]), term));
        let mut total = builder.int(Type::I32, 0);
        for (term, factor) in terms {
            let (term, factor) = (builder.resize(term, Scalar::I32, true), (factor >> shift) as i32);
            let product = builder.binary_with(BinaryOp::Mul, term, i64::from(factor).abs());
            total = builder.binary(if factor < 0 { BinaryOp::Sub } else { BinaryOp::Add }, total, product);
        }
        builder.binary_with(BinaryOp::Add, total, sum.constant >> shift)
    }
}
