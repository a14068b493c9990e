//! Takes the liberties of `-cl-fast-relaxed-math` once, when a unit is compiled, so that all tiers give the same bits.
//!
//! A quotient of floats becomes a product with a reciprocal, which is within 2.5 ulp. Later passes then compute one
//! reciprocal for a divisor that is constant, uniform, used twice or unchanged by a loop.

use ferrocl_ir::{BinaryOp, Module, Op, Scalar, ValueData};

use crate::edit::{Rewrite, rewrite};

pub fn relax_math(module: &mut Module) {
    for function in module.functions.values_mut().filter(|function| !function.blocks.is_empty()) {
        rewrite(function, |builder, instruction| {
            let ValueData { op, args, ty, .. } = builder.function.values[instruction].clone();
            if op == Op::Binary(BinaryOp::FDiv) && ty.scalar == Scalar::F32 {
                let one = builder.float(ty, 1.0);
                let reciprocal = builder.binary(BinaryOp::FDiv, one, args[1]);
                let product = &mut builder.function.values[instruction];
                (product.op, product.args[1]) = (Op::Binary(BinaryOp::FMul), reciprocal);
            }
            Rewrite::Keep
        });
    }
}
