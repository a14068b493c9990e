//! One call of a built-in, as its lowering sees it.

use std::ops::{Deref, DerefMut};

use ferrocl_ir::{self as ir, BinaryOp, Builder, CastOp, Condition, Op, UnaryOp, Value};

use super::Overload;
use super::suffix::Suffix;
use crate::emitter::Emitter;
use crate::types::{Scalar, Type};

/// It dereferences to the IR builder.
pub(super) struct Call<'c, 'e> {
    pub(super) emitter: &'c mut Emitter<'e>,
    pub(super) overload: &'c Overload,
    pub(super) values: &'c [Value],
}

impl<'e> Deref for Call<'_, 'e> {
    type Target = Builder<'e>;

    fn deref(&self) -> &Builder<'e> {
        &self.emitter.builder
    }
}

impl<'e> DerefMut for Call<'_, 'e> {
    fn deref_mut(&mut self) -> &mut Builder<'e> {
        &mut self.emitter.builder
    }
}

impl Call<'_, '_> {
    /// The name without its suffix.
    pub(super) fn name(&self) -> &'static str {
        self.overload.builtin.stem
    }

    pub(super) fn suffix(&self) -> Suffix {
        self.overload.builtin.suffix
    }

    /// The element type that the signature's generic type stands for.
    pub(super) fn element(&self) -> Scalar {
        self.overload.element
    }

    /// What the name's last word, such as `add`, does to the generic type.
    pub(super) fn combiner(&self) -> ir::Combiner {
        self.suffix().operation.expect("the row's names end in an operation").on(self.element())
    }

    pub(super) fn result_type(&self) -> ir::Type {
        self.emitter.ir_type(self.overload.result)
    }

    /// The type that a pointer parameter points to.
    pub(super) fn target(&self, parameter: usize) -> Type {
        self.emitter.types.pointee(self.overload.parameters[parameter]).map_or(Type::Void, |target| target.ty)
    }

    pub(super) fn target_type(&self, parameter: usize) -> ir::Type {
        self.emitter.ir_type(self.target(parameter))
    }

    /// The first `N` arguments.
    pub(super) fn arguments<const N: usize>(&self) -> [Value; N] {
        std::array::from_fn(|index| self.values[index])
    }

    /// One instruction on all the arguments.
    pub(super) fn instruction(&mut self, op: Op) -> Value {
        let (values, ty) = (self.values, self.result_type());
        self.emit(op, values, ty)
    }

    /// The choice for the generic type's signedness.
    pub(super) fn by_sign<T>(&self, signed: T, unsigned: T) -> T {
        if self.element().is_signed() { signed } else { unsigned }
    }

    /// An integer constant of the same type as `model`.
    pub(super) fn int_like(&mut self, model: Value, number: i64) -> Value {
        let ty = self.ty(model);
        self.int(ty, number)
    }

    /// A floating-point constant of the same type as `model`.
    pub(super) fn float_like(&mut self, model: Value, number: f64) -> Value {
        let ty = self.ty(model);
        self.float(ty, number)
    }

    /// The same bits as integers.
    pub(super) fn bits_of(&mut self, x: Value) -> Value {
        let ty = self.ty(x);
        self.bitcast(x, ty.with_scalar(ir::Scalar::int(ty.scalar.bits()).unwrap_or(ty.scalar)))
    }

    /// Every bit a copy of the sign bit.
    pub(super) fn sign_mask(&mut self, x: Value) -> Value {
        let bits = self.ty(x).scalar.bits();
        self.binary_with(BinaryOp::AShr, x, i64::from(bits) - 1)
    }

    pub(super) fn is_negative(&mut self, x: Value) -> Value {
        self.compare_with(Condition::SLt, x, 0)
    }

    pub(super) fn compare_float(&mut self, condition: Condition, x: Value, number: f64) -> Value {
        let number = self.float_like(x, number);
        self.compare(condition, x, number)
    }

    pub(super) fn is_infinite(&mut self, x: Value) -> Value {
        let magnitude = self.unary(UnaryOp::FAbs, x);
        self.compare_float(Condition::FEq, magnitude, f64::INFINITY)
    }

    pub(super) fn scale(&mut self, x: Value, factor: f64) -> Value {
        let factor = self.float_like(x, factor);
        self.binary(BinaryOp::FMul, x, factor)
    }

    pub(super) fn mul_add(&mut self, x: Value, y: Value, z: Value) -> Value {
        let ty = self.ty(x);
        self.emit(Op::MulAdd, &[x, y, z], ty)
    }

    pub(super) fn lanes_of(&mut self, vector: Value) -> Vec<Value> {
        (0..self.ty(vector).lanes).map(|lane| self.extract(vector, lane)).collect()
    }

    /// `half` as `float`, and any other type as it is.
    pub(super) fn widen_half(&mut self, x: Value) -> Value {
        if self.ty(x).scalar == ir::Scalar::F16 { self.cast(CastOp::FloatConvert, x, ir::Scalar::F32) } else { x }
    }

    /// Computes a result from the first `N` arguments in at least single precision.
    pub(super) fn widened<const N: usize>(&mut self, compute: impl FnOnce(&mut Self, [Value; N]) -> Value) -> Value {
        let arguments = self.arguments().map(|argument| self.widen_half(argument));
        let (wide, result) = (compute(self, arguments), self.result_type());
        self.cast(CastOp::FloatConvert, wide, result.scalar)
    }

    /// The address `index * stride` bytes past `pointer`.
    pub(super) fn index(&mut self, pointer: Value, index: Value, stride: u32) -> Value {
        let bytes = self.binary_with(BinaryOp::Mul, index, stride.into());
        self.ptr_add(pointer, bytes)
    }

    /// Has the effects of `act` only where the condition holds.
    pub(super) fn when(&mut self, condition: Value, act: impl FnOnce(&mut Self)) {
        let skips = self.not(condition);
        self.unless(skips, [], |call| {
            act(call);
            []
        });
    }

    /// `usual` where `is_usual` holds, and elsewhere what `fix` computes, on a path of its own that is seldom taken.
    pub(super) fn unless<const N: usize>(
        &mut self,
        is_usual: Value,
        usual: [Value; N],
        fix: impl FnOnce(&mut Self) -> [Value; N],
    ) -> [Value; N] {
        let (rare, join) = (self.add_block(), self.add_block());
        self.branch(is_usual, ir::Edge::new(join, &usual), rare);
        self.switch_to(rare);
        let fixed = fix(self);
        self.jump(ir::Edge::new(join, &fixed));
        self.switch_to(join);
        usual.map(|value| {
            let ty = self.ty(value);
            self.function.add_param(join, ty)
        })
    }
}
