//! Work-item functions, barriers and fences.

use ferrocl_ir::{self as ir, BinaryOp, Condition, Fences, Note, Op, Query, Value};

use super::signature::{INT, SIZE, Signature, UINT, VOID, plain};
use super::{Call, Row, function, procedure};

const BY_DIMENSION: &[Signature] = &[plain(&[UINT], SIZE)];
pub(super) const SCOPED_BARRIER: &[Signature] = &[plain(&[UINT], VOID), plain(&[UINT, INT], VOID)];

pub(super) const ROWS: &[Row] = &[
    function(&["get_global_id"], BY_DIMENSION, |call| by_dimension(call, Query::GlobalId, 0)),
    function(&["get_local_id"], BY_DIMENSION, |call| by_dimension(call, Query::LocalId, 0)),
    function(&["get_group_id"], BY_DIMENSION, |call| by_dimension(call, Query::GroupId, 0)),
    function(&["get_global_offset"], BY_DIMENSION, |call| by_dimension(call, Query::GlobalOffset, 0)),
    function(&["get_global_size"], BY_DIMENSION, |call| by_dimension(call, Query::GlobalSize, 1)),
    function(&["get_num_groups"], BY_DIMENSION, |call| by_dimension(call, Query::NumGroups, 1)),
    function(&["get_local_size"], BY_DIMENSION, |call| by_dimension(call, Query::LocalSize, 1)),
    function(&["get_enqueued_local_size"], BY_DIMENSION, |call| by_dimension(call, Query::EnqueuedLocalSize, 1)),
    function(&["get_work_dim"], &[plain(&[], UINT)], |call| {
        let dimensions = query(call, Query::WorkDim, 0);
        call.resize(dimensions, ir::Scalar::I32, false)
    }),
    function(&["get_local_linear_id"], &[plain(&[], SIZE)], local_linear_id),
    function(&["get_global_linear_id"], &[plain(&[], SIZE)], |call| {
        let ids = [0, 1, 2].map(|dimension| {
            let [id, offset] = [Query::GlobalId, Query::GlobalOffset].map(|fact| query(call, fact, dimension));
            call.binary(BinaryOp::Sub, id, offset)
        });
        linearise(call, ids, Query::GlobalSize)
    }),
    procedure(&["barrier"], &[plain(&[UINT], VOID)], |call| barrier(call, Op::Barrier)),
    procedure(&["work_group_barrier"], SCOPED_BARRIER, |call| barrier(call, Op::Barrier)),
    procedure(&["mem_fence", "read_mem_fence", "write_mem_fence"], &[plain(&[UINT], VOID)], fence),
    procedure(&["atomic_work_item_fence"], &[plain(&[UINT, INT, INT], VOID)], fence),
];

pub(super) fn query(call: &mut Call, fact: Query, dimension: u8) -> Value {
    call.emit(Op::WorkItem(fact, dimension), &[], ir::Type::I64)
}

fn by_dimension(call: &mut Call, fact: Query, out_of_range: i64) -> Value {
    let [dimension] = call.arguments();
    if let Some(dimension @ 0..3) = call.function.as_constant(dimension) {
        return query(call, fact, dimension as u8);
    }
    let otherwise = call.int(ir::Type::I64, out_of_range);
    (0..3).fold(otherwise, |otherwise, candidate| {
        let (chosen, value) =
            (call.compare_with(Condition::Eq, dimension, candidate.into()), query(call, fact, candidate));
        call.select(chosen, value, otherwise)
    })
}

pub(super) fn linearise(call: &mut Call, ids: [Value; 3], size: Query) -> Value {
    [1, 0].into_iter().fold(ids[2], |outer, dimension| {
        let size = query(call, size, dimension);
        let start = call.binary(BinaryOp::Mul, outer, size);
        call.binary(BinaryOp::Add, start, ids[usize::from(dimension)])
    })
}

pub(super) fn local_linear_id(call: &mut Call) -> Value {
    let ids = [0, 1, 2].map(|dimension| query(call, Query::LocalId, dimension));
    linearise(call, ids, Query::LocalSize)
}

pub(super) fn work_group_size(call: &mut Call) -> Value {
    volume(call, Query::LocalSize)
}

pub(super) fn volume(call: &mut Call, size: Query) -> Value {
    let [x, y, z] = [0, 1, 2].map(|dimension| query(call, size, dimension));
    let area = call.binary(BinaryOp::Mul, x, y);
    call.binary(BinaryOp::Mul, area, z)
}

pub(super) const LOCAL_FENCE: u64 = 1;
pub(super) const GLOBAL_FENCE: u64 = 2;
const IMAGE_FENCE: u64 = 4;

/// Emits a barrier of the work-group or of the sub-group.
pub(super) fn barrier(call: &mut Call, op: Op) {
    // Work-items elsewhere, and the host, are meant to see the order too.
    if call.values.get(1).is_some_and(|&scope| !is_within_group(call, scope)) {
        fence(call);
    }
    call.emit(op, &[], ir::Type::VOID);
    if let Some(flags) = call.function.as_constant(call.values[0]) {
        call.note(Note::Fences(Fences {
            local: flags & LOCAL_FENCE != 0,
            global: flags & (GLOBAL_FENCE | IMAGE_FENCE) != 0,
        }));
    }
}

fn is_within_group(call: &Call, scope: Value) -> bool {
    const WORK_ITEM_GROUP_OR_SUB_GROUP: [u64; 3] = [0, 1, 4];
    call.function.as_constant(scope).is_some_and(|scope| WORK_ITEM_GROUP_OR_SUB_GROUP.contains(&scope))
}

fn fence(call: &mut Call) {
    // One thread runs a whole work-group, so it sees its local memory in order already.
    if call.function.as_constant(call.values[0]) != Some(LOCAL_FENCE) {
        call.emit(Op::Fence, &[], ir::Type::VOID);
    }
}
