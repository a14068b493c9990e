//! Pipes. The library's `pipe/pipe.cl` hands out the slots, and the packets are copied here, where their size is known.

use ferrocl_ir::{self as ir, BinaryOp, Condition, Fences, Note, Op, Query, SubGroupOp, Value};

use super::work_item::{local_linear_id, query};
use super::{Builtin, Call, Lowering, Overload, Row, Typing, no_overload, only_overload, work_group};
use crate::types::{Access, Handle, Keyword, Qualified, Qualifiers, Space, Type, Types};

const PIPES: &str = "__opencl_c_pipes";
const RESERVATION: Type = Type::Handle(Handle::Reservation);

const fn reservations(names: &'static [&'static str], lower: fn(&mut Call) -> Value) -> Row {
    let typing = Typing::Rule(|builtin, given, types| on_pipe(builtin, given, types, &[Type::UINT], RESERVATION));
    Row::new(names, typing, Lowering::Value(lower)).needing(PIPES)
}

const fn commits(names: &'static [&'static str], lower: fn(&mut Call)) -> Row {
    let typing = Typing::Rule(|builtin, given, types| on_pipe(builtin, given, types, &[RESERVATION], Type::Void));
    Row::new(names, typing, Lowering::Effect(lower)).needing(PIPES)
}

pub(super) const ROWS: &[Row] = &[
    Row::new(&["read_pipe", "write_pipe"], Typing::Rule(resolve_transfer), Lowering::Value(transfer)).needing(PIPES),
    reservations(&["reserve_read_pipe", "reserve_write_pipe"], |call| reserve(call, call.values[1])),
    reservations(&["work_group_reserve_read_pipe", "work_group_reserve_write_pipe"], reserve_for_work_group),
    reservations(&["sub_group_reserve_read_pipe", "sub_group_reserve_write_pipe"], reserve_for_sub_group),
    commits(&["commit_read_pipe", "commit_write_pipe"], |call| commit(call, call.values[1])),
    commits(&["work_group_commit_read_pipe", "work_group_commit_write_pipe"], commit_for_work_group),
    commits(&["sub_group_commit_read_pipe", "sub_group_commit_write_pipe"], commit_for_sub_group),
    Row::new(
        &["get_pipe_num_packets", "get_pipe_max_packets"],
        Typing::Rule(|builtin, given, types| on_pipe(builtin, given, types, &[], Type::UINT)),
        Lowering::Value(|call| {
            call.emitter.call_library_exactly(&format!("__{}", call.name()), call.values, ir::Type::I32)
        }),
    )
    .needing(PIPES),
    Row::new(
        &["is_valid_reserve_id"],
        Typing::Rule(|builtin, given, _| only_overload(builtin, given, &[RESERVATION], Type::BOOL)),
        Lowering::Value(is_valid),
    )
    .needing(PIPES),
];

/// The end of a pipe that a function of this name works on, if it matters.
fn end_for(name: &str) -> Option<Access> {
    let ends = [("read_pipe", Access::ReadOnly), ("write_pipe", Access::WriteOnly)];
    ends.into_iter().find_map(|(ending, access)| name.ends_with(ending).then_some(access))
}

/// For a function that takes a pipe, and then the `others`.
fn on_pipe(builtin: Builtin, given: &[Type], types: &Types, others: &[Type], result: Type) -> Result<Overload, String> {
    let [pipe @ Type::Pipe(_, access), ..] = *given else { return Err(no_overload(builtin, given, types)) };
    if let Some(wanted) = end_for(builtin.stem).filter(|&wanted| wanted != access) {
        return Err(format!("`{builtin:?}` takes a `{}` pipe, not a `{}` one", wanted.name(), access.name()));
    }
    only_overload(builtin, given, &[&[pipe], others].concat(), result)
}

fn resolve_transfer(builtin: Builtin, given: &[Type], types: &mut Types) -> Result<Overload, String> {
    let [Type::Pipe(packet, access), .., pointer] = *given else { return Err(no_overload(builtin, given, types)) };
    let (ty, is_const) = (types[packet].ty, access == Access::WriteOnly);
    let fits = |target: &Qualified| types.are_alike(target.ty, ty) && (is_const || target.space() != Space::Constant);
    let Some(target) = types.pointee(pointer).filter(fits) else {
        let [packet, pointer] = [ty, pointer].map(|ty| types.spell(ty));
        return Err(format!("`{builtin:?}` cannot move a packet of type `{packet}` through a `{pointer}`"));
    };
    let pointer = types.pointer_to(Qualified { ty, qualifiers: Qualifiers { is_const, ..target.qualifiers } });
    let others: &[Type] = if given.len() == 2 { &[pointer] } else { &[RESERVATION, Type::UINT, pointer] };
    on_pipe(builtin, given, types, others, Type::INT)
}

fn reads(call: &Call) -> bool {
    end_for(call.name()) == Some(Access::ReadOnly)
}

fn reserve(call: &mut Call, count: Value) -> Value {
    let side = reads(call).into();
    let arguments = [call.values[0], count, call.constant(ir::Type::I32, side)];
    call.emitter.call_library_exactly("__reserve_packets", &arguments, ir::Type::I64)
}

fn commit(call: &mut Call, reservation: Value) {
    call.emitter.call_library_exactly("__commit_packets", &[call.values[0], reservation], ir::Type::VOID);
}

/// Clang's `CLK_NULL_RESERVE_ID`, which arrives in SPIR-V, has every bit set.
fn is_valid(call: &mut Call) -> Value {
    let [reservation] = call.arguments();
    let below = call.binary_with(BinaryOp::Sub, reservation, 1);
    call.compare_with(Condition::ULt, below, -2)
}

fn transfer(call: &mut Call) -> Value {
    let (pipe, last) = (call.values[0], call.values.len() - 1);
    let (reservation, index) = match *call.values {
        [_, reservation, index, _] => (reservation, index),
        _ => {
            let [count, index] = [1, 0].map(|number| call.int(ir::Type::I32, number));
            (reserve(call, count), index)
        }
    };
    let bytes = call.emitter.types.size(call.target(last));
    let arguments = [pipe, reservation, index, call.constant(ir::Type::I64, bytes)];
    let offset = call.emitter.call_library_exactly("__locate_packet", &arguments, ir::Type::I64);
    let exists = call.compare_with(Condition::Ne, offset, 0);
    if bytes > 0 {
        call.when(exists, |call| {
            let (packet, own) = (call.ptr_add(pipe, offset), call.values[last]);
            let destination_and_source = if reads(call) { [own, packet] } else { [packet, own] };
            call.emit(Op::Copy { bytes }, &destination_and_source, ir::Type::VOID);
        });
    }
    if call.values.len() == 2 {
        commit(call, reservation);
    }
    let [success, failure] = [0, -1].map(|status| call.int(ir::Type::I32, status));
    call.select(exists, success, failure)
}

/// A reservation in the work-item whose id is 0, and none in the others.
fn reserve_in_first(call: &mut Call, id: Value) -> Value {
    let (is_other, none) = (call.compare_with(Condition::Ne, id, 0), call.int(ir::Type::I64, 0));
    let [reservation] = call.unless(is_other, [none], |call| [reserve(call, call.values[1])]);
    reservation
}

fn commit_in_first(call: &mut Call, id: Value) {
    let is_first = call.compare_with(Condition::Eq, id, 0);
    call.when(is_first, |call| commit(call, call.values[1]));
}

fn reserve_for_work_group(call: &mut Call) -> Value {
    let id = local_linear_id(call);
    let reservation = reserve_in_first(call, id);
    work_group::from_first(call, reservation)
}

fn commit_for_work_group(call: &mut Call) {
    work_group::barrier(call);
    let id = local_linear_id(call);
    commit_in_first(call, id);
}

fn reserve_for_sub_group(call: &mut Call) -> Value {
    let lane = query(call, Query::SubGroupLocalId, 0);
    let arguments = [reserve_in_first(call, lane), call.int(ir::Type::I32, 0)];
    call.emit(Op::SubGroup(SubGroupOp::Shuffle), &arguments, ir::Type::I64)
}

fn commit_for_sub_group(call: &mut Call) {
    call.emit(Op::SubGroup(SubGroupOp::Barrier), &[], ir::Type::VOID);
    call.note(Note::Fences(Fences { local: false, global: false }));
    let lane = query(call, Query::SubGroupLocalId, 0);
    commit_in_first(call, lane);
}
