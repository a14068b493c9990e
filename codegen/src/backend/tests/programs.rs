//! Random functions with branches, loops and many live values, where instruction patterns meet each other.

use ferrocl_ir::{BinaryOp, Condition, Edge, Op, Scalar, Type, Value};

use super::arithmetic::{FLOAT_BINARY, FLOAT_UNARY, INTEGER_BINARY, INTEGER_UNARY, conditions, conversions};
use super::{Case, Contents, check};

struct Generator<'c, 'f> {
    case: &'c mut Case<'f>,
    scalars: [Scalar; 3],
    lanes: u16,
    /// The values that the current block may use.
    values: Vec<Value>,
}

impl Generator<'_, '_> {
    fn any_type(&mut self) -> Type {
        Type::new(self.case.random.choose(&self.scalars), self.case.random.choose(&[1, self.lanes, self.lanes]))
    }

    /// Often the latest value, so that expressions grow deep.
    fn value(&mut self, ty: Type) -> Value {
        let fitting: Vec<Value> = self.values.iter().copied().filter(|&x| self.case.builder.ty(x) == ty).collect();
        match self.case.random.below(5) {
            0 | 1 if !fitting.is_empty() => fitting[fitting.len() - 1],
            2 | 3 if !fitting.is_empty() => self.case.random.choose(&fitting),
            _ => self.case.any_operand(ty),
        }
    }

    fn instruction(&mut self) -> Value {
        use BinaryOp::{Add, And, Or, Sub, Xor};
        let ty = self.any_type();
        let (mask, is_float) = (ty.with_scalar(Scalar::Bool), ty.scalar.is_float());
        let random = &mut self.case.random;
        let (op, operands, result) = match (random.below(14), is_float) {
            (0, true) => (Op::Unary(random.choose(&FLOAT_UNARY)), vec![ty], ty),
            (0, false) => (Op::Unary(random.choose(&INTEGER_UNARY)), vec![ty], ty),
            (1..=3, true) => (Op::Binary(random.choose(&FLOAT_BINARY)), vec![ty; 2], ty),
            (1 | 2, false) => (Op::Binary(random.choose(&INTEGER_BINARY)), vec![ty; 2], ty),
            (4 | 5, true) => (Op::Fma, vec![ty; 3], ty),
            (3..=5, false) => (Op::Binary(random.choose(&[Add, Sub, And, Or, Xor])), vec![ty; 2], ty),
            (6 | 7, _) => (Op::Compare(random.choose(conditions(ty.scalar))), vec![ty; 2], mask),
            (8, _) => (Op::Binary(random.choose(&[And, And, Or, Xor])), vec![mask; 2], mask),
            (9, _) => {
                let x = self.value(if is_float { mask } else { ty });
                return self.case.builder.not(x);
            }
            (10, _) => {
                let to = random.choose(&self.scalars);
                let op = random.choose(conversions(ty.scalar, to));
                let x = self.value(ty);
                return self.case.builder.cast(op, x, to);
            }
            (11, _) => match random.below(3) {
                0 => (Op::Splat, vec![ty.lane()], ty),
                1 => (Op::Extract(random.below(ty.lanes.into()) as u16), vec![ty], ty.lane()),
                _ => (random.choose(&[Op::Any, Op::All]), vec![mask], Type::BOOL),
            },
            _ => (Op::Select, vec![mask, ty, ty], ty),
        };
        let args: Vec<Value> = operands.into_iter().map(|ty| self.value(ty)).collect();
        self.case.builder.emit(op, &args, result)
    }

    fn statements(&mut self, count: usize, depth: usize) {
        for _ in 0..count {
            match self.case.random.below(24) {
                0 if depth > 0 => self.branch(depth - 1),
                1 if depth > 0 => self.repeat(depth - 1),
                2 if !self.values.is_empty() => {
                    let x = self.case.random.choose(&self.values);
                    self.case.output(x);
                }
                3 => self.overwritten_load(),
                4 => self.update_in_memory(),
                _ => {
                    let value = self.instruction();
                    self.values.push(value);
                }
            }
        }
    }

    /// A load that must not be moved down to its use.
    fn overwritten_load(&mut self) {
        let ty = self.any_type();
        let (address, new) = (self.case.region(ty, Contents::Output), self.value(ty));
        self.values.push(self.case.builder.load(ty, address));
        self.case.builder.store(address, new);
    }

    /// One instruction may do all of this, unless the old value is used again.
    fn update_in_memory(&mut self) {
        use BinaryOp::{Add, And, Or, Sub, Xor};
        let ty = self.case.random.choose(&[Type::I32, Type::I64]);
        let (address, op) =
            (self.case.region(ty, Contents::Output), self.case.random.choose(&[Add, And, Or, Sub, Xor]));
        let (first, other) = (self.value(ty), self.value(ty));
        self.case.builder.store(address, first);
        let old = self.case.builder.load(ty, address);
        let [x, y] = self.case.random.choose(&[[old, other], [other, old]]);
        let new = self.case.builder.binary(op, x, y);
        self.case.builder.store(address, new);
        self.values.extend((self.case.random.below(4) == 0).then_some(old));
    }

    fn carried_types(&mut self) -> Vec<Type> {
        let ty = self.any_type();
        let types = [ty, ty, self.any_type(), ty.with_scalar(Scalar::Bool)];
        // The most are more than there are registers.
        types.repeat(self.case.random.choose(&[1, 1, 1, 12]))
    }

    fn values_of(&mut self, types: &[Type]) -> Vec<Value> {
        types.iter().map(|&ty| self.value(ty)).collect()
    }

    fn branch(&mut self, depth: usize) {
        let (types, condition, outer) = (self.carried_types(), self.value(Type::BOOL), self.values.len());
        let (arm, join, skipping) =
            (self.case.builder.add_block(), self.case.builder.add_block(), self.values_of(&types));
        self.case.builder.branch(condition, arm, Edge::new(join, &skipping));
        self.case.builder.switch_to(arm);
        self.statements(10, depth);
        let results = self.values_of(&types);
        self.case.builder.jump(Edge::new(join, &results));
        self.case.builder.switch_to(join);
        self.values.truncate(outer);
        self.values.extend(types.iter().map(|&ty| self.case.builder.function.add_param(join, ty)));
    }

    fn repeat(&mut self, depth: usize) {
        let types = self.carried_types();
        let (body, exit, mut first) =
            (self.case.builder.add_block(), self.case.builder.add_block(), self.values_of(&types));
        first.push(self.case.builder.int(Type::I32, 0));
        self.case.builder.jump(Edge::new(body, &first));
        self.case.builder.switch_to(body);
        self.values.extend(types.iter().map(|&ty| self.case.builder.function.add_param(body, ty)));
        let trips = self.case.builder.function.add_param(body, Type::I32);
        self.statements(12, depth);
        let mut next = self.values_of(&types);
        let trips = self.case.builder.binary_with(BinaryOp::Add, trips, 1);
        next.push(trips);
        let again = self.case.builder.compare_with(Condition::SLt, trips, 3);
        self.case.builder.branch(again, Edge::new(body, &next), exit);
        self.case.builder.switch_to(exit);
    }
}

#[test]
fn random_programs() {
    let count = std::env::var("FERROCL_TEST_PROGRAMS").map_or(60, |count| count.parse().unwrap());
    for seed in 0..count {
        check(seed, 4, |case| {
            let all: Vec<Scalar> = super::scalars().collect();
            let common = case.random.choose(&[[Scalar::I32, Scalar::F32], [Scalar::I64, Scalar::F64]]);
            let scalars = [common[0], common[1], case.random.choose(&all)];
            let lanes = case.random.choose(&[1, 2, 3, 4, 8, 16, 16, 32]);
            let mut generator = Generator { case, scalars, lanes, values: Vec::new() };
            generator.statements(70, 2);
            for x in generator.values {
                if case.random.below(3) == 0 {
                    case.output(x);
                }
            }
        });
    }
}
