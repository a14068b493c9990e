//! The `__sync_` and `__atomic_` functions, on integers of 32 and 64 bits. As in OpenCL's own, the order is always the
//! strongest.

use ferrocl_ir::{self as ir, AtomicOp, BinaryOp, Condition, Op, Order, Value};

use crate::table::atomic::{INTEGERS, OBJECT, SHARED, compare_exchange, load, update, update_by, update_with};
use crate::table::signature::Pattern::{Generic, In, Out};
use crate::table::signature::{BOOL, INT, Signature, VOID, WRITABLE, plain, scalars};
use crate::table::{Call, Lowering, Row, Typing, procedure};

const UPDATE: &[Signature] =
    &[scalars(INTEGERS, &[OBJECT, Generic], Generic), scalars(INTEGERS, &[OBJECT, Generic, INT], Generic)];
const COMPARE_EXCHANGE: &[Signature] =
    &[scalars(INTEGERS, &[OBJECT, Out(&Generic, WRITABLE), Generic, BOOL, INT, INT], BOOL)];

/// The object's type decides the size of the access, so no other pointer may stand for it.
const fn on_object(names: &'static [&'static str], signatures: &'static [Signature], lowering: Lowering) -> Row {
    Row::new(names, Typing::Unpunned(signatures), lowering)
}

/// The functions of one operation. Those whose names end in `fetch` give the new value, and the others the old.
macro_rules! updates {
    ($operation:literal, $lower:expr) => {
        on_object(
            &[
                concat!("__sync_fetch_and_", $operation),
                concat!("__sync_", $operation, "_and_fetch"),
                concat!("__atomic_fetch_", $operation),
                concat!("__atomic_", $operation, "_fetch"),
            ],
            UPDATE,
            Lowering::Value($lower),
        )
    };
}

pub(super) const ROWS: &[Row] = &[
    updates!("add", |call| fetch(call, AtomicOp::Add)),
    updates!("sub", |call| fetch(call, AtomicOp::Sub)),
    updates!("and", |call| fetch(call, AtomicOp::And)),
    updates!("or", |call| fetch(call, AtomicOp::Or)),
    updates!("xor", |call| fetch(call, AtomicOp::Xor)),
    updates!("nand", fetch_nand),
    on_object(&["__atomic_fetch_min", "__atomic_min_fetch"], UPDATE, {
        Lowering::Value(|call| fetch(call, call.by_sign(AtomicOp::SMin, AtomicOp::UMin)))
    }),
    on_object(&["__atomic_fetch_max", "__atomic_max_fetch"], UPDATE, {
        Lowering::Value(|call| fetch(call, call.by_sign(AtomicOp::SMax, AtomicOp::UMax)))
    }),
    on_object(&["__sync_fetch_and_min"], UPDATE, Lowering::Value(|call| update(call, AtomicOp::SMin))),
    on_object(&["__sync_fetch_and_max"], UPDATE, Lowering::Value(|call| update(call, AtomicOp::SMax))),
    on_object(&["__sync_fetch_and_umin"], UPDATE, Lowering::Value(|call| update(call, AtomicOp::UMin))),
    on_object(&["__sync_fetch_and_umax"], UPDATE, Lowering::Value(|call| update(call, AtomicOp::UMax))),
    on_object(
        &["__sync_swap", "__sync_lock_test_and_set", "__atomic_exchange_n"],
        UPDATE,
        Lowering::Value(|call| update(call, AtomicOp::Exchange)),
    ),
    on_object(
        &["__sync_lock_release"],
        &[scalars(INTEGERS, &[OBJECT], VOID)],
        Lowering::Effect(|call| _ = update_with(call, AtomicOp::Exchange, Order::Total, 0)),
    ),
    on_object(
        &["__sync_val_compare_and_swap"],
        &[scalars(INTEGERS, &[OBJECT, Generic, Generic], Generic)],
        Lowering::Value(|call| call.instruction(Op::CompareExchange)),
    ),
    on_object(
        &["__sync_bool_compare_and_swap"],
        &[scalars(INTEGERS, &[OBJECT, Generic, Generic], BOOL)],
        Lowering::Value(has_swapped),
    ),
    on_object(&["__atomic_compare_exchange_n"], COMPARE_EXCHANGE, Lowering::Value(compare_exchange)),
    on_object(&["__atomic_load_n"], &[scalars(INTEGERS, &[In(&Generic, SHARED), INT], Generic)], Lowering::Value(load)),
    on_object(
        &["__atomic_store_n"],
        &[scalars(INTEGERS, &[OBJECT, Generic, INT], VOID)],
        Lowering::Effect(|call| _ = update(call, AtomicOp::Exchange)),
    ),
    procedure(&["__sync_synchronize"], &[plain(&[], VOID)], fence),
    procedure(&["__atomic_thread_fence", "__atomic_signal_fence"], &[plain(&[INT], VOID)], fence),
];

fn gives_new_value(call: &Call) -> bool {
    call.name().ends_with("fetch")
}

fn fetch(call: &mut Call, op: AtomicOp) -> Value {
    let ([_, operand], old) = (call.arguments(), update(call, op));
    op.update().filter(|_| gives_new_value(call)).map_or(old, |op| call.binary(op, old, operand))
}

fn nand(call: &mut Call, old: Value) -> Value {
    let [_, operand] = call.arguments();
    let both = call.binary(BinaryOp::And, old, operand);
    call.not(both)
}

fn fetch_nand(call: &mut Call) -> Value {
    let old = update_by(call, nand);
    if gives_new_value(call) { nand(call, old) } else { old }
}

fn has_swapped(call: &mut Call) -> Value {
    let (arguments @ [_, expected, _], ty) = (call.arguments(), call.target_type(0));
    let old = call.emit(Op::CompareExchange, &arguments, ty);
    call.compare(Condition::Eq, old, expected)
}

fn fence(call: &mut Call) {
    call.emit(Op::Fence, &[], ir::Type::VOID);
}
