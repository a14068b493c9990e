//! Device-side enqueue. All but the making of ranges is a [`Request`] to the runtime.
//!
//! Where OpenCL C has a block, these take its kernel and then the address of what it has captured.

use ferrocl_ir::enqueue::{RANGE_BYTES, Request};
use ferrocl_ir::{self as ir, Condition, HostCall, Op, Value};

use super::{Builtin, Call, Lowering, Overload, Row, Typing, no_overload, only_overload};
use crate::types::{Handle, Qualified, Qualifiers, Space, Type, Types};

const QUEUE: Type = Type::Handle(Handle::Queue);
const EVENT: Type = Type::Handle(Handle::DeviceEvent);
const KERNEL: Type = Type::Handle(Handle::Kernel);

type Rule = fn(Builtin, &[Type], &mut Types) -> Result<Overload, String>;

const fn row(names: &'static [&'static str], rule: Rule, lowering: Lowering) -> Row {
    Row::new(names, Typing::Rule(rule), lowering).needing("__opencl_c_device_enqueue")
}

const fn on_event(names: &'static [&'static str], lower: fn(&mut Call)) -> Row {
    row(names, |builtin, given, _| only_overload(builtin, given, &[EVENT], Type::Void), Lowering::Effect(lower))
}

const fn about_block(names: &'static [&'static str], lower: fn(&mut Call) -> Value) -> Row {
    row(names, |builtin, given, types| with_block(builtin, given, types, &[]), Lowering::Value(lower))
}

const fn about_launch(names: &'static [&'static str], lower: fn(&mut Call) -> Value) -> Row {
    let rule: Rule = |builtin, given, types| {
        let range = types.ndrange();
        with_block(builtin, given, types, &[range])
    };
    row(names, rule, Lowering::Value(lower))
}

pub(super) const ROWS: &[Row] = &[
    row(&["enqueue_kernel"], resolve_kernel, Lowering::Value(enqueue_kernel)),
    row(&["enqueue_marker"], resolve_marker, Lowering::Value(|call| enqueue(call, call.arguments(), &[]))),
    row(&["ndrange_1D", "ndrange_2D", "ndrange_3D"], resolve_range, Lowering::Value(range)),
    row(
        &["get_default_queue"],
        |builtin, given, _| only_overload(builtin, given, &[], QUEUE),
        Lowering::Value(|call| ask(call, Request::DefaultQueue, &[])),
    ),
    row(
        &["create_user_event"],
        |builtin, given, _| only_overload(builtin, given, &[], EVENT),
        Lowering::Value(|call| ask(call, Request::CreateUserEvent, &[])),
    ),
    on_event(&["retain_event"], |call| _ = ask(call, Request::RetainEvent, call.values)),
    on_event(&["release_event"], |call| _ = ask(call, Request::ReleaseEvent, call.values)),
    row(
        &["is_valid_event"],
        |builtin, given, _| only_overload(builtin, given, &[EVENT], Type::BOOL),
        Lowering::Value(|call| {
            let answer = ask(call, Request::IsValidEvent, call.values);
            call.compare_with(Condition::Ne, answer, 0)
        }),
    ),
    row(
        &["set_user_event_status"],
        |builtin, given, _| only_overload(builtin, given, &[EVENT, Type::INT], Type::Void),
        Lowering::Effect(|call| {
            let [event, status] = call.arguments();
            let status = call.resize(status, ir::Scalar::I64, true);
            ask(call, Request::SetUserEventStatus, &[event, status]);
        }),
    ),
    row(
        &["capture_event_profiling_info"],
        |builtin, given, types| {
            let destination = types.pointer_to(Qualified::in_space(Type::Void, Space::Global));
            only_overload(builtin, given, &[EVENT, Type::INT, destination], Type::Void)
        },
        // There is only one kind of information.
        Lowering::Effect(|call| _ = ask(call, Request::CaptureProfilingInfo, &[call.values[0], call.values[2]])),
    ),
    about_block(&["get_kernel_work_group_size"], |call| query(call, Request::WorkGroupSize)),
    about_block(&["get_kernel_preferred_work_group_size_multiple"], |call| {
        query(call, Request::PreferredWorkGroupSizeMultiple)
    }),
    about_launch(&["get_kernel_max_sub_group_size_for_ndrange"], |call| query(call, Request::MaxSubGroupSize)),
    about_launch(&["get_kernel_sub_group_count_for_ndrange"], |call| query(call, Request::SubGroupCount)),
    // Only SPIR-V has these two.
    about_block(&["__get_kernel_max_num_sub_groups"], |call| query(call, Request::MaxSubGroupCount)),
    row(
        &["__get_kernel_local_size_for_sub_group_count"],
        |builtin, given, types| with_block(builtin, given, types, &[Type::SIZE]),
        Lowering::Value(|call| query(call, Request::LocalSizeForSubGroupCount)),
    ),
];

fn pointer_to_const(types: &mut Types, ty: Type, space: Space) -> Type {
    let qualifiers = Qualifiers { is_const: true, space: Some(space), ..Qualifiers::default() };
    types.pointer_to(Qualified { ty, qualifiers })
}

fn block_parameters(types: &mut Types) -> [Type; 2] {
    [KERNEL, pointer_to_const(types, Type::Void, Space::Generic)]
}

/// The length of a wait list, the list, and the place for the command's own event.
fn event_parameters(types: &mut Types) -> [Type; 3] {
    let list = pointer_to_const(types, EVENT, Space::Generic);
    [Type::UINT, list, types.pointer_to(Qualified::in_space(EVENT, Space::Generic))]
}

fn with_block(builtin: Builtin, given: &[Type], types: &mut Types, before: &[Type]) -> Result<Overload, String> {
    only_overload(builtin, given, &[before, &block_parameters(types)].concat(), Type::UINT)
}

fn resolve_marker(builtin: Builtin, given: &[Type], types: &mut Types) -> Result<Overload, String> {
    only_overload(builtin, given, &[&[QUEUE][..], &event_parameters(types)].concat(), Type::INT)
}

fn resolve_kernel(builtin: Builtin, given: &[Type], types: &mut Types) -> Result<Overload, String> {
    let first = [QUEUE, Type::INT, types.ndrange()];
    let mut parameters = [&first[..], &event_parameters(types), &block_parameters(types)].concat();
    parameters.resize(given.len().max(parameters.len()), Type::SIZE);
    only_overload(builtin, given, &parameters, Type::INT)
}

fn dimensions(name: &str) -> i64 {
    (1..).zip(["1D", "2D"]).find_map(|(count, ending)| name.ends_with(ending).then_some(count)).unwrap_or(3)
}

fn resolve_range(builtin: Builtin, given: &[Type], types: &mut Types) -> Result<Overload, String> {
    let parameter = |&ty: &Type| match types.pointee(ty) {
        _ if dimensions(builtin.stem) == 1 => Some(Type::SIZE),
        Some(target) if target.ty == Type::SIZE => Some(pointer_to_const(types, Type::SIZE, target.space())),
        _ => None,
    };
    match given.iter().map(parameter).collect::<Option<Vec<_>>>() {
        Some(parameters) if (1..=3).contains(&given.len()) => {
            only_overload(builtin, given, &parameters, types.ndrange())
        }
        _ => Err(no_overload(builtin, given, types)),
    }
}

fn range(call: &mut Call) -> Value {
    let (slot, count) = (call.function.add_slot(RANGE_BYTES, 8), dimensions(call.name()));
    let (range, first_word) = (call.slot_address(slot), call.int(ir::Type::I32, count));
    call.emit(Op::Zero { bytes: RANGE_BYTES }, &[range], ir::Type::VOID);
    call.store(range, first_word);
    // Only the form with three arguments begins with the offsets.
    let first_part = i64::from(call.values.len() < 3);
    for (part, &sizes) in (first_part..).zip(call.values) {
        let destination = call.offset(range, 8 + 24 * part);
        match count {
            1 => call.store(destination, sizes),
            _ => _ = call.emit(Op::Copy { bytes: 8 * count as u64 }, &[destination, sizes], ir::Type::VOID),
        }
    }
    range
}

fn ask(call: &mut Call, request: Request, operands: &[Value]) -> Value {
    let mut arguments = [request as u64, 0, 0].map(|word| call.constant(ir::Type::I64, word));
    arguments[1..][..operands.len()].copy_from_slice(operands);
    call.emit(Op::Host(HostCall::Enqueue), &arguments, ir::Type::I64)
}

fn query(call: &mut Call, request: Request) -> Value {
    let answer = match *call.values {
        [other, kernel, _] => ask(call, request, &[kernel, other]),
        _ => ask(call, request, &[call.values[0]]),
    };
    call.resize(answer, ir::Scalar::I32, false)
}

/// The flags say only how early the kernel may start, and it never starts before its parent has ended.
fn enqueue_kernel(call: &mut Call) -> Value {
    let [queue, _flags, range, count, list, event] = call.arguments();
    enqueue(call, [queue, count, list, event], &[&[range], &call.values[6..]].concat())
}

fn enqueue(call: &mut Call, [queue, count, list, event]: [Value; 4], of_kernel: &[Value]) -> Value {
    let place = call.bitcast(event, ir::Type::I64);
    let wants_event = call.compare_with(Condition::Ne, place, 0);
    let [is_wanted, count] = [wants_event, count].map(|number| call.resize(number, ir::Scalar::I64, false));
    let words = [&[queue, is_wanted, count, list], of_kernel].concat();
    let slot = call.function.add_slot(8 * words.len() as u64, 8);
    let operands = [call.slot_address(slot), call.constant(ir::Type::I64, words.len() as u64)];
    for (position, word) in (0..).zip(words) {
        let address = call.offset(operands[0], 8 * position);
        call.store(address, word);
    }
    let answer = ask(call, Request::Command, &operands);
    let zero = call.int(ir::Type::I64, 0);
    let is_event = call.compare(Condition::SLt, zero, answer);
    call.when(is_event, |call| call.store(event, answer));
    let (success, code) = (call.int(ir::Type::I32, 0), call.resize(answer, ir::Scalar::I32, true));
    call.select(is_event, success, code)
}
