//! The difference of two integers or addresses that a loop uses, without the terms that they have in common.

use ferrocl_ir::{BinaryOp, Builder, Function, Op, Type, Value};

use crate::analysis::induction::Induction;

/// How many additions of each side are taken apart.
const REACH: u32 = 4;

pub struct Difference {
    ty: Type,
    /// With their factors.
    terms: Vec<(Value, i64)>,
    constant: i64,
}

impl Difference {
    pub fn of(function: &Function, induction: Induction, minuend: Value, subtrahend: Value) -> Self {
        let ty = Some(function.ty(minuend)).filter(|ty| ty.scalar.is_int()).unwrap_or(Type::I64);
        let mut difference = Self { ty, terms: Vec::new(), constant: 0 };
        difference.add(function, induction, minuend, 1, REACH);
        difference.add(function, induction, subtrahend, -1, REACH);
        difference
    }

    /// With the starts of the loop's counters in their place.
    pub fn on_first_trip(mut self, function: &Function, induction: Induction) -> Self {
        for (term, factor) in std::mem::take(&mut self.terms) {
            let first = induction.counter(function, term).map_or(term, |counter| counter.start);
            self.add(function, induction, first, factor, REACH);
        }
        self
    }

    fn add(&mut self, function: &Function, induction: Induction, value: Value, sign: i64, reach: u32) {
        // The parts of what another loop has left behind would have to outlive that loop too.
        let is_left_behind = induction.nest.left(induction.homes[value], induction.header()).next().is_some();
        match (function.op(value), function.args(value)) {
            (&Op::Const(bits), _) => self.constant = self.constant.wrapping_add(sign.wrapping_mul(bits as i64)),
            (op @ (Op::Binary(BinaryOp::Add | BinaryOp::Sub) | Op::PtrAdd), &[x, y])
                if reach > 0 && !is_left_behind =>
            {
                self.add(function, induction, x, sign, reach - 1);
                self.add(
                    function,
                    induction,
                    y,
                    if *op == Op::Binary(BinaryOp::Sub) { -sign } else { sign },
                    reach - 1,
                );
            }
            _ => match self.terms.iter_mut().find(|(term, _)| *term == value) {
                Some((_, factor)) => *factor += sign,
                None => self.terms.push((value, sign)),
            },
        }
    }

    /// Those that are left.
    pub fn terms(&self) -> impl Iterator<Item = Value> {
        self.terms.iter().filter(|&&(_, factor)| factor != 0).map(|&(term, _)| term)
    }

    pub fn has_cancelled(&self) -> bool {
        self.terms.iter().any(|&(_, factor)| factor == 0)
    }

    /// No pointer may be left among the terms.
    pub fn emit(&self, builder: &mut Builder) -> Value {
        let mut total = builder.int(self.ty, self.constant);
        for &(term, factor) in self.terms.iter().filter(|&&(_, factor)| factor != 0) {
            let product = builder.binary_with(BinaryOp::Mul, term, factor);
            total = builder.binary(BinaryOp::Add, total, product);
        }
        total
    }
}
