//! Builds accesses that take a value of any type, and tests of where a pointer points.

use ferrocl_ir::{BinaryOp, Builder, CastOp, Condition, Scalar, Type, Value};

/// The type in which a value is kept in memory. A `Bool` takes a word, from which masks are cheapest to make.
pub fn in_memory(ty: Type) -> Type {
    if ty.scalar == Scalar::Bool { ty.with_scalar(Scalar::I32) } else { ty }
}

pub fn store_any(builder: &mut Builder, place: Value, value: Value) {
    let stored = builder.cast(CastOp::SignExtend, value, in_memory(builder.ty(value)).scalar);
    builder.store(place, stored);
}

pub fn load_any(builder: &mut Builder, ty: Type, place: Value) -> Value {
    let stored = builder.load(in_memory(ty), place);
    if ty.scalar == Scalar::Bool { builder.compare_with(Condition::Ne, stored, 0) } else { stored }
}

/// Whether each lane of a pointer is less than `bytes` past `start`.
pub fn is_within(builder: &mut Builder, pointer: Value, start: Value, bytes: Value) -> Value {
    let [address, start] = [pointer, start].map(|it| builder.cast(CastOp::Bitcast, it, Scalar::I64));
    let lanes = builder.ty(pointer).lanes;
    let [start, bytes] = [start, bytes].map(|it| builder.splat(it, lanes));
    let offset = builder.binary(BinaryOp::Sub, address, start);
    builder.compare(Condition::ULt, offset, bytes)
}
