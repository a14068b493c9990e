//! Atomic functions, in the forms of OpenCL C 1.x and of C11. An atomic type is its plain type.
//!
//! Every operation is sequentially consistent across the device, which satisfies any order and scope. Only a load and
//! arithmetic on integers may be less if they are relaxed, as those of OpenCL C 1.x are.

use ferrocl_ir::{self as ir, AtomicOp, BinaryOp, Condition, Edge, Op, Order, Value};

use super::math::{fmax, fmin};
use super::signature::Pattern::{self, Generic, In, Out};
use super::signature::{BOOL, INT, Signature, VOID, WRITABLE, scalars};
use super::{Call, Row, function, procedure};
use crate::types::Scalar::{self, Double, Float, Int, Long, UInt, ULong};
use crate::types::Space;

pub(super) const INTEGERS: &[Scalar] = &[Int, UInt, Long, ULong];
const NUMBERS: &[Scalar] = &[Int, UInt, Long, ULong, Float, Double];
pub(super) const SHARED: &[Space] = &[Space::Global, Space::Local, Space::Generic];
pub(super) const OBJECT: Pattern = Out(&Generic, SHARED);

/// The signatures of a C11 function: bare, with its memory orders, and with those and a scope.
macro_rules! ordered {
    ($elements:expr, [$($parameter:expr),*], [$($order:expr),*], $result:expr) => {
        &[
            scalars($elements, &[$($parameter),*], $result),
            scalars($elements, &[$($parameter,)* $($order),*], $result),
            scalars($elements, &[$($parameter,)* $($order,)* INT], $result),
        ]
    };
}

const STEP: &[Signature] = &[scalars(INTEGERS, &[OBJECT], Generic)];
const UPDATE: &[Signature] = ordered!(INTEGERS, [OBJECT, Generic], [INT], Generic);
/// Those for floats belong to `cl_ext_float_atomics`.
const ARITHMETIC: &[Signature] = ordered!(NUMBERS, [OBJECT, Generic], [INT], Generic);

/// The names of one read-modify-write operation in OpenCL C 1.x.
macro_rules! old_names {
    ($operation:literal) => {
        &[concat!("atomic_", $operation), concat!("atom_", $operation)]
    };
}

/// The same in C11.
macro_rules! new_names {
    ($operation:literal) => {
        &[concat!("atomic_fetch_", $operation), concat!("atomic_fetch_", $operation, "_explicit")]
    };
}

pub(super) const ROWS: &[Row] = &[
    function(old_names!("add"), UPDATE, combine),
    function(old_names!("sub"), UPDATE, combine),
    function(old_names!("min"), UPDATE, combine),
    function(old_names!("max"), UPDATE, combine),
    function(old_names!("and"), UPDATE, combine),
    function(old_names!("or"), UPDATE, combine),
    function(old_names!("xor"), UPDATE, combine),
    function(new_names!("add"), ARITHMETIC, combine),
    function(new_names!("sub"), ARITHMETIC, combine),
    function(new_names!("min"), ARITHMETIC, combine),
    function(new_names!("max"), ARITHMETIC, combine),
    function(new_names!("and"), UPDATE, combine),
    function(new_names!("or"), UPDATE, combine),
    function(new_names!("xor"), UPDATE, combine),
    function(&["atomic_inc", "atom_inc"], STEP, |call| update_with(call, AtomicOp::Add, Order::Relaxed, 1)),
    function(&["atomic_dec", "atom_dec"], STEP, |call| update_with(call, AtomicOp::Sub, Order::Relaxed, 1)),
    function(
        &["atomic_xchg", "atom_xchg", "atomic_exchange", "atomic_exchange_explicit"],
        ordered!(NUMBERS, [OBJECT, Generic], [INT], Generic),
        |call| update(call, AtomicOp::Exchange),
    ),
    function(&["atomic_cmpxchg", "atom_cmpxchg"], &[scalars(INTEGERS, &[OBJECT, Generic, Generic], Generic)], |call| {
        call.instruction(Op::CompareExchange)
    }),
    function(
        &[
            "atomic_compare_exchange_strong",
            "atomic_compare_exchange_strong_explicit",
            "atomic_compare_exchange_weak",
            "atomic_compare_exchange_weak_explicit",
        ],
        ordered!(NUMBERS, [OBJECT, Out(&Generic, WRITABLE), Generic], [INT, INT], BOOL),
        compare_exchange,
    ),
    function(&["atomic_load", "atomic_load_explicit"], ordered!(NUMBERS, [In(&Generic, SHARED)], [INT], Generic), load),
    procedure(&["atomic_init"], ordered!(NUMBERS, [OBJECT, Generic], [INT], VOID), |call| {
        let [object, value] = call.arguments();
        call.store(object, value);
    }),
    procedure(&["atomic_store", "atomic_store_explicit"], ordered!(NUMBERS, [OBJECT, Generic], [INT], VOID), |call| {
        update(call, AtomicOp::Exchange);
    }),
    function(
        &["atomic_flag_test_and_set", "atomic_flag_test_and_set_explicit"],
        ordered!(&[Int], [OBJECT], [INT], BOOL),
        |call| {
            let old = update_with(call, AtomicOp::Exchange, Order::Total, 1);
            let was_set = call.compare_with(Condition::Ne, old, 0);
            as_bool(call, was_set)
        },
    ),
    procedure(&["atomic_flag_clear", "atomic_flag_clear_explicit"], ordered!(&[Int], [OBJECT], [INT], VOID), |call| {
        update_with(call, AtomicOp::Exchange, Order::Total, 0);
    }),
];

/// The operation that the name ends in.
fn combine(call: &mut Call) -> Value {
    let op = match call.name().trim_end_matches("_explicit").rsplit('_').next() {
        Some("add") => AtomicOp::Add,
        Some("sub") => AtomicOp::Sub,
        Some("min") => call.by_sign(AtomicOp::SMin, AtomicOp::UMin),
        Some("max") => call.by_sign(AtomicOp::SMax, AtomicOp::UMax),
        Some("and") => AtomicOp::And,
        Some("or") => AtomicOp::Or,
        _ => AtomicOp::Xor,
    };
    if call.element().is_integer() {
        let is_ordered = call.name().starts_with("atomic_fetch_") && !is_relaxed(call, 2);
        return update_in(call, op, if is_ordered { Order::Total } else { Order::Relaxed });
    }
    let [_, operand] = call.arguments();
    update_by(call, |call, old| match op {
        AtomicOp::Add => call.binary(BinaryOp::FAdd, old, operand),
        AtomicOp::Sub => call.binary(BinaryOp::FSub, old, operand),
        AtomicOp::UMin => fmin(call, old, operand),
        _ => fmax(call, old, operand),
    })
}

pub(super) fn update(call: &mut Call, op: AtomicOp) -> Value {
    update_in(call, op, Order::Total)
}

fn update_in(call: &mut Call, op: AtomicOp, order: Order) -> Value {
    let [object, operand] = call.arguments();
    let bits = call.bits_of(operand);
    let (ty, bits_type) = (call.ty(operand), call.ty(bits));
    let old = call.emit(Op::Atomic(op, order), &[object, bits], bits_type);
    call.bitcast(old, ty)
}

pub(super) fn update_with(call: &mut Call, op: AtomicOp, order: Order, operand: i64) -> Value {
    let ([object], ty) = (call.arguments(), call.target_type(0));
    let operand = call.int(ty, operand);
    call.emit(Op::Atomic(op, order), &[object, operand], ty)
}

/// Retries a compare-and-swap until the object goes from some old value to what `compute` makes of that.
pub(super) fn update_by(call: &mut Call, compute: impl FnOnce(&mut Call, Value) -> Value) -> Value {
    let ([object], ty) = (call.arguments(), call.target_type(0));
    let bits_type = call.element().to_unsigned().ir().into();
    let first = call.emit(Op::Load { volatile: true }, &[object], bits_type);
    let (attempt, done) = (call.add_block(), call.add_block());
    call.jump(Edge::new(attempt, &[first]));

    call.switch_to(attempt);
    let expected = call.function.add_param(attempt, bits_type);
    let old = call.bitcast(expected, ty);
    let new = compute(call, old);
    let new = call.bits_of(new);
    let seen = call.emit(Op::CompareExchange, &[object, expected, new], bits_type);
    let exchanged = call.compare(Condition::Eq, seen, expected);
    call.branch(exchanged, done, Edge::new(attempt, &[seen]));

    call.switch_to(done);
    old
}

/// Whether the call has a memory order at this position, and that is `memory_order_relaxed`.
fn is_relaxed(call: &Call, position: usize) -> bool {
    call.values.get(position).and_then(|&order| call.function.as_constant(order)) == Some(0)
}

/// No fence need come first: every sequentially consistent write is an atomic, which no later load overtakes.
pub(super) fn load(call: &mut Call) -> Value {
    let ([object], ty) = (call.arguments(), call.result_type());
    let value = call.emit(Op::Load { volatile: true }, &[object], ty);
    if !is_relaxed(call, 1) {
        call.emit(Op::Fence, &[], ir::Type::VOID);
    }
    value
}

pub(super) fn compare_exchange(call: &mut Call) -> Value {
    let [object, expected_address, desired] = call.arguments();
    let desired = call.bits_of(desired);
    let ty = call.ty(desired);
    let expected = call.load(ty, expected_address);
    let old = call.emit(Op::CompareExchange, &[object, expected, desired], ty);
    let exchanged = call.compare(Condition::Eq, old, expected);
    // After an exchange, what held the expected value may already belong to another work-item.
    call.unless(exchanged, [], |call| {
        call.store(expected_address, old);
        []
    });
    as_bool(call, exchanged)
}

fn as_bool(call: &mut Call, holds: Value) -> Value {
    let ty = call.result_type();
    call.resize(holds, ty.scalar, false)
}
