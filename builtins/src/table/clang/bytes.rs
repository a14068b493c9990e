//! `memcpy`, `memmove` and `memset`, between any address spaces.

use ferrocl_ir::BinaryOp::{Add, And, Mul, Sub};
use ferrocl_ir::{self as ir, Condition, Edge, Note, Op, Value};

use crate::limits::Limit;
use crate::table::{Builtin, Call, Lowering, Overload, Row, Typing, no_overload};
use crate::types::{Qualified, Qualifiers, Scalar, Space, Type, Types};

/// The bytes that one trip of a loop handles, while that many are left.
const WORD: i64 = 8;

pub(super) const ROWS: &[Row] = &[
    Row::new(&["__builtin_memcpy", "__builtin_memcpy_inline"], Typing::Rule(of_copy), Lowering::Value(copy)),
    Row::new(&["__builtin_memmove"], Typing::Rule(of_copy), Lowering::Value(copy_overlapping)),
    Row::new(&["__builtin_memset", "__builtin_memset_inline"], Typing::Rule(of_fill), Lowering::Value(fill)),
];

/// A pointer to `void` in the space that `pointer` points into.
fn untyped(pointer: Type, is_const: bool, types: &mut Types) -> Option<Type> {
    let target = types.pointee(pointer).filter(|target| is_const || target.space() != Space::Constant)?;
    Some(types.pointer_to(Qualified { ty: Type::Void, qualifiers: Qualifiers { is_const, ..target.qualifiers } }))
}

fn typing(builtin: Builtin, arguments: &[Type], source: Option<Type>, types: &mut Types) -> Result<Overload, String> {
    if let [destination, _, Type::Scalar(_)] = *arguments
        && let Some((result, source)) = untyped(destination, false, types).zip(source)
    {
        return Ok(Overload { builtin, element: Scalar::UChar, parameters: vec![result, source, Type::SIZE], result });
    }
    Err(no_overload(builtin, arguments, types))
}

fn of_copy(builtin: Builtin, arguments: &[Type], types: &mut Types) -> Result<Overload, String> {
    let source = arguments.get(1).and_then(|&source| untyped(source, true, types));
    typing(builtin, arguments, source, types)
}

fn of_fill(builtin: Builtin, arguments: &[Type], types: &mut Types) -> Result<Overload, String> {
    typing(builtin, arguments, Some(Type::Scalar(Scalar::UChar)), types)
}

fn known_size(call: &Call) -> Option<u64> {
    call.function.as_constant(call.values[2]).filter(|&bytes| bytes > 0 && Limit::OBJECT_SIZE.allows(bytes))
}

/// Emits a loop over the offsets from `start` up to `end`.
fn for_each_offset(call: &mut Call, [start, end]: [Value; 2], step: i64, body: impl FnOnce(&mut Call, Value)) {
    let [header, inside, done] = [(); 3].map(|()| call.add_block());
    call.jump(Edge::new(header, &[start]));

    call.switch_to(header);
    let offset = call.function.add_param(header, ir::Type::I64);
    let remains = call.compare(Condition::ULt, offset, end);
    call.branch(remains, inside, done);

    call.switch_to(inside);
    body(call, offset);
    let next = call.binary_with(Add, offset, step);
    call.jump(Edge::new(header, &[next]));
    call.switch_to(done);
}

/// Covers the bytes with words, and what is left with single bytes. `piece` is given an offset and a size.
fn for_each_piece(call: &mut Call, piece: impl Fn(&mut Call, Value, i64)) {
    let [_, _, size] = call.arguments();
    let (zero, words_end) = (call.int_like(size, 0), call.binary_with(And, size, -WORD));
    for (range, bytes) in [([zero, words_end], WORD), ([words_end, size], 1)] {
        for_each_offset(call, range, bytes, |call, offset| piece(call, offset, bytes));
    }
}

/// This is no load and store, since a checked run lets only a copy move bytes that were never written.
fn copy_piece(call: &mut Call, offset: Value, bytes: i64) {
    let addresses = call.arguments::<2>().map(|pointer| call.ptr_add(pointer, offset));
    call.emit(Op::Copy { bytes: bytes as u64 }, &addresses, ir::Type::VOID);
}

fn copy(call: &mut Call) -> Value {
    let [destination, source] = call.arguments();
    match known_size(call) {
        Some(bytes) => _ = call.emit(Op::Copy { bytes }, &[destination, source], ir::Type::VOID),
        None => for_each_piece(call, copy_piece),
    }
    destination
}

fn copy_overlapping(call: &mut Call) -> Value {
    let [destination, source, size] = call.arguments();
    let [to, from] = [destination, source].map(|pointer| call.bitcast(pointer, ir::Type::I64));
    let is_forward = call.compare(Condition::ULe, to, from);
    let (zero, last) = (call.int_like(size, 0), call.binary_with(Sub, size, 1));
    for_each_offset(call, [zero, size], 1, |call, done| {
        let from_end = call.binary(Sub, last, done);
        let offset = call.select(is_forward, done, from_end);
        copy_piece(call, offset, 1);
    });
    destination
}

fn fill(call: &mut Call) -> Value {
    let [destination, byte] = call.arguments();
    if let (Some(bytes), Some(0)) = (known_size(call), call.function.as_constant(byte)) {
        call.emit(Op::Zero { bytes }, &[destination], ir::Type::VOID);
        return destination;
    }
    let extended = call.resize(byte, ir::Scalar::I64, false);
    let word = call.binary_with(Mul, extended, 0x0101_0101_0101_0101);
    for_each_piece(call, |call, offset, bytes| {
        let address = call.ptr_add(destination, offset);
        call.store(address, if bytes == WORD { word } else { byte });
        call.note(Note::Alignment(1));
    });
    destination
}
