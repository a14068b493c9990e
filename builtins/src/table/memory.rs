//! Vector loads and stores, and copies between global and local memory.

use ferrocl_ir::{self as ir, BinaryOp, CastOp, Condition, Edge, Note, Value};

use super::conversion::round_to_float;
use super::signature::Pattern::{self, Element, Fixed, Generic, In, Out};
use super::signature::{FLOATS, INT, NUMBERS, READABLE, SIZE, Signature, VOID, WRITABLE, over, plain};
use super::suffix::Suffixes;
use super::work_item::{local_linear_id, work_group_size};
use super::{Call, Row, function, procedure};
use crate::types::{Scalar, Space, Type, VECTOR_LANES};

const HALF: Pattern = Fixed(Type::Scalar(Scalar::Half));
const EVENT: Pattern = Fixed(Type::Event);
const FROM_GLOBAL: Pattern = In(&Generic, &[Space::Global]);
const FROM_LOCAL: Pattern = In(&Generic, &[Space::Local]);
const TO_GLOBAL: Pattern = Out(&Generic, &[Space::Global]);
const TO_LOCAL: Pattern = Out(&Generic, &[Space::Local]);

const LOAD: &[Signature] = &[over(NUMBERS, &[SIZE, In(&Element, READABLE)], Generic).with_lanes(&VECTOR_LANES)];
const STORE: &[Signature] = &[over(NUMBERS, &[Generic, SIZE, Out(&Element, WRITABLE)], VOID).with_lanes(&VECTOR_LANES)];
const LOAD_HALF: &[Signature] = &[over(&[Scalar::Float], &[SIZE, In(&HALF, READABLE)], Generic)];
const STORE_HALF: &[Signature] = &[over(FLOATS, &[Generic, SIZE, Out(&HALF, WRITABLE)], VOID)];
const COPY: &[Signature] = &[
    over(NUMBERS, &[TO_LOCAL, FROM_GLOBAL, SIZE, EVENT], EVENT),
    over(NUMBERS, &[TO_GLOBAL, FROM_LOCAL, SIZE, EVENT], EVENT),
];
const STRIDED_COPY: &[Signature] = &[
    over(NUMBERS, &[TO_LOCAL, FROM_GLOBAL, SIZE, SIZE, EVENT], EVENT),
    over(NUMBERS, &[TO_GLOBAL, FROM_LOCAL, SIZE, SIZE, EVENT], EVENT),
];

pub(super) const ROWS: &[Row] = &[
    function(&["vload"], LOAD, |call| load(call, call.element())).with_suffixes(Suffixes::Lanes),
    procedure(&["vstore"], STORE, |call| store(call, call.values[0])).with_suffixes(Suffixes::Lanes),
    function(&["vload_half", "vloada_half"], LOAD_HALF, load_half).with_suffixes(Suffixes::Lanes),
    procedure(&["vstore_half", "vstorea_half"], STORE_HALF, store_half).with_suffixes(Suffixes::LanesAndRounding),
    function(&["async_work_group_copy"], COPY, copy),
    function(&["async_work_group_strided_copy"], STRIDED_COPY, copy),
    procedure(&["wait_group_events"], &[plain(&[INT, In(&EVENT, WRITABLE)], VOID)], wait),
    // The processor's own prefetching serves the consecutive accesses that this announces.
    procedure(&["prefetch"], &[over(NUMBERS, &[FROM_GLOBAL, SIZE], VOID)], |_| {}),
];

/// The address of the value that the last two arguments name.
fn address(call: &mut Call, ty: ir::Type) -> Value {
    let [.., index, pointer] = *call.values else { unreachable!("every load and store takes an offset and a pointer") };
    let is_padded = matches!(call.name(), "vloada_half" | "vstorea_half");
    call.index(pointer, index, if is_padded { ty.bytes().next_power_of_two() } else { ty.bytes() })
}

fn load(call: &mut Call, element: Scalar) -> Value {
    let ty = call.result_type().with_scalar(element.ir());
    let address = address(call, ty);
    let value = call.load(ty, address);
    call.note(Note::Alignment(ty.scalar.bytes()));
    value
}

fn store(call: &mut Call, x: Value) {
    let ty = call.ty(x);
    let address = address(call, ty);
    call.store(address, x);
    call.note(Note::Alignment(ty.scalar.bytes()));
}

fn load_half(call: &mut Call) -> Value {
    let halves = load(call, Scalar::Half);
    call.cast(CastOp::FloatConvert, halves, ir::Scalar::F32)
}

fn store_half(call: &mut Call) {
    let halves = round_to_float(call, call.values[0], call.element(), Scalar::Half);
    store(call, halves);
}

fn wait(call: &mut Call) {
    let [count, events] = call.arguments();
    let operands = [call.resize(count, ir::Scalar::I64, true), call.bitcast(events, ir::Type::I64)];
    call.emit(ir::Op::Build, &operands, ir::Type::I64.with_lanes(2));
    call.note(Note::AwaitsCopies);
    call.emit(ir::Op::Barrier, &[], ir::Type::VOID);
}

/// Each work-item copies its share of the elements at once, and waiting for the copy is a barrier.
fn copy(call: &mut Call) -> Value {
    let [destination, source, count] = call.arguments();
    let ty = call.target_type(0);
    let ty = ty.with_lanes(ty.lanes.next_power_of_two());
    let stride = (call.name() == "async_work_group_strided_copy").then(|| call.values[3]);
    let (first, step) = (local_linear_id(call), work_group_size(call));
    let [header, body, done] = [(); 3].map(|()| call.add_block());
    call.jump(Edge::new(header, &[first]));

    call.switch_to(header);
    let index = call.function.add_param(header, ir::Type::I64);
    let remains = call.compare(Condition::ULt, index, count);
    call.branch(remains, body, done);

    call.switch_to(body);
    let [to, from] = [destination, source].map(|pointer| {
        let stride = stride.filter(|_| call.ty(pointer).space() == Some(ir::Space::Global));
        let index = stride.map_or(index, |stride| call.binary(BinaryOp::Mul, index, stride));
        call.index(pointer, index, ty.bytes())
    });
    let element = call.load(ty, from);
    call.note(Note::Moves);
    call.store(to, element);
    call.note(Note::Moves);
    let next = call.binary(BinaryOp::Add, index, step);
    call.jump(Edge::new(header, &[next]));

    call.switch_to(done);
    let (event, one) = (call.values[call.values.len() - 1], call.int(ir::Type::I64, 1));
    let operands = [destination, source, count, stride.unwrap_or(one), event, one, one, one];
    let operands = operands.map(|operand| call.bitcast(operand, ir::Type::I64));
    let operands = call.emit(ir::Op::Build, &operands, ir::Type::I64.with_lanes(8));
    let result = call.emit(ir::Op::Extract(4), &[operands], ir::Type::I64);
    call.note(Note::StartsCopy);
    let event_type = call.ty(event);
    call.bitcast(result, event_type)
}
