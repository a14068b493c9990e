//! Optimised arithmetic must give the interpreter's bits, on random expressions rich in the patterns that rules match.

use ferrocl_ir::interpret::Sandbox;
use ferrocl_ir::{BinaryOp, Builder, CastOp, Condition, Function, Module, Op, Scalar, Type, Value};
use proptest::prelude::{Rng, RngExt};
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::{Facts, divide, scalarise, simplify};
use crate::analysis::bounds::Bounds;

const INTEGERS: [Scalar; 4] = [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64];
const UNKNOWN: Bounds = Bounds { local_id: [u64::MAX; 3], global: u64::MAX, group_start_zeros: [0; 3] };

fn seeded(seed: u8) -> TestRng {
    TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32])
}

fn pick<T: Copy>(rng: &mut TestRng, choices: &[T]) -> T {
    choices[rng.random_range(0..choices.len())]
}

/// Mostly numbers at and around powers of two.
fn edge_value(rng: &mut TestRng) -> u64 {
    let near_power = (1u64 << pick(rng, &[0, 1, 2, 3, 4, 5, 7, 8, 15, 16, 24, 31, 32, 63]))
        .wrapping_add(pick(rng, &[0, 0, 1, u64::MAX]));
    let any = rng.next_u64() >> rng.random_range(0..64);
    pick(rng, &[near_power, near_power, near_power.wrapping_neg(), any])
}

struct Expressions<'a> {
    builder: Builder<'a>,
    rng: &'a mut TestRng,
    values: Vec<Value>,
}

impl Expressions<'_> {
    fn recent(&mut self) -> Value {
        pick(self.rng, &self.values[self.values.len().saturating_sub(4)..])
    }

    fn operand(&mut self, ty: Type) -> Value {
        let (value, signed) = (self.recent(), self.rng.random());
        match self.rng.random() {
            true => self.builder.constant(ty, edge_value(self.rng)),
            false => self.builder.resize(value, ty.scalar, signed),
        }
    }

    fn condition(&mut self, x: Value, y: Value) -> Value {
        use Condition::*;
        let (x, y) = if self.rng.random() { (x, y) } else { (y, x) };
        let test = self.builder.compare(pick(self.rng, &[Eq, Ne, SLt, SLe, ULt, ULe]), x, y);
        if self.rng.random() { self.builder.not(test) } else { test }
    }

    fn grow(&mut self) {
        use BinaryOp::*;
        let x = self.recent();
        let ty = self.builder.ty(x);
        let (y, to, signed) = (self.operand(ty), pick(self.rng, &INTEGERS), self.rng.random());
        let value = match self.rng.random_range(0..12) {
            0 | 1 => self.builder.resize(x, to, signed),
            2 => {
                let test = self.condition(x, y);
                self.builder.resize(test, to, signed)
            }
            3 => {
                let (test, other) = (self.condition(x, y), self.operand(ty));
                self.builder.select(test, y, pick(self.rng, &[x, other]))
            }
            4 => {
                let op = pick(self.rng, &[CastOp::SignedToFloat, CastOp::UnsignedToFloat]);
                let float = self.builder.cast(op, x, Scalar::F32);
                self.builder.cast(CastOp::Bitcast, float, Scalar::I32)
            }
            5 if ty.is_vector() => {
                let (lane, order) = (self.builder.extract(y, 1), [(); 2].map(|()| self.rng.random_range(0..4)));
                let inserted = self.builder.insert(x, self.rng.random_range(0..2), lane);
                self.builder.shuffle(inserted, y, &order)
            }
            _ => {
                let ops = [
                    Add, Sub, Mul, SDiv, UDiv, SRem, URem, And, And, Or, Xor, Shl, LShr, AShr, Rotl, SMin, SMax, UMin,
                    UMax,
                ];
                let (x, y) = if self.rng.random_ratio(1, 5) { (y, x) } else { (x, y) };
                self.builder.binary(pick(self.rng, &ops), x, y)
            }
        };
        self.values.push(value);
    }
}

/// A function of two `I64`s that returns every lane of every value that it computes.
fn random_function(rng: &mut TestRng, lanes: u16) -> Function {
    const VALUES: u16 = 12;
    let mut function = Function::declare("f", vec![Type::I64; 2], Type::I64.with_lanes(VALUES * lanes));
    let mut builder = Builder::define(&mut function);
    let [x, y] = [0, 1].map(|index| builder.param(index));
    let values = [[x, y], [y, x]].map(|pair| builder.build(&pair[..lanes.into()])).to_vec();
    let mut expressions = Expressions { builder, rng, values };
    (2..VALUES).for_each(|_| expressions.grow());
    let Expressions { mut builder, values, .. } = expressions;
    let mut results = Vec::new();
    for value in values {
        let wide = builder.resize(value, Scalar::I64, false);
        results.extend((0..lanes).map(|lane| builder.extract(wide, lane)));
    }
    let results = builder.build(&results);
    builder.ret(Some(results));
    function
}

fn assert_equivalent(original: Function, inputs: impl Iterator<Item = [u64; 2]>, pass: impl Fn(&mut Function, Facts)) {
    let mut module = Module::default();
    let mut optimised = original.clone();
    optimised.name = "optimised".into();
    pass(
        &mut optimised,
        Facts { module: &module, bounds: UNKNOWN, pointees: None, self_contained: &Default::default() },
    );
    module.functions.push(original);
    module.functions.push(optimised);
    ferrocl_ir::verify(&module).unwrap_or_else(|error| panic!("{error}\n{module}"));
    let mut sandbox = Sandbox::new(&module);
    for input in inputs {
        assert_eq!(sandbox.call("optimised", &input), sandbox.call("f", &input), "for {input:x?} in\n{module}");
    }
}

#[test]
fn folding_keeps_every_bit() {
    let (mut rng, mut input_rng) = (seeded(1), seeded(2));
    for case in 0..12_000 {
        let inputs = (0..6).map(|_| [(); 2].map(|()| edge_value(&mut input_rng)));
        assert_equivalent(random_function(&mut rng, 1 + case % 2), inputs, |function, facts| {
            if case % 4 == 3 {
                scalarise::run(function);
            }
            simplify::run(function, facts);
            divide::run(function, facts);
            simplify::run(function, facts);
        });
    }
}

#[test]
fn division_by_a_constant_is_exact() {
    let mut rng = seeded(3);
    for (scalar, op) in INTEGERS.into_iter().flat_map(|scalar| [BinaryOp::SDiv, BinaryOp::UDiv].map(|op| (scalar, op)))
    {
        for case in 0..400 {
            let divisor = if case < 256 { case } else { edge_value(&mut rng) } & scalar.ones();
            let mut function = Function::declare("f", vec![Type::I64; 2], scalar.into());
            let mut builder = Builder::define(&mut function);
            let dividend = builder.resize(builder.param(0), scalar, false);
            let quotient = builder.binary_with(op, dividend, divisor as i64);
            builder.ret(Some(quotient));
            // A wrong multiplier shows first beside the multiples of the divisor at the ends of the range.
            let ends = [scalar.ones(), scalar.ones() / 2].map(|end| end - end % divisor.max(1));
            let ends = ends.into_iter().flat_map(|end| [end, end.wrapping_neg(), scalar.ones() / 2]);
            let inputs = ends.flat_map(|end| [end.wrapping_sub(1), end, end.wrapping_add(1)]);
            assert_equivalent(function, inputs.map(|x| [x, 0]), |function, facts| {
                divide::run(function, facts);
                assert!(function.instructions().all(|value| *function.op(value) != Op::Binary(op)));
            });
        }
    }
}
