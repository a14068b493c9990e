//! The functions that ask where a generic pointer points.

use ferrocl_ir::{self as ir, BinaryOp, Op, Value};

use super::work_item::{GLOBAL_FENCE, LOCAL_FENCE};
use super::{Builtin, Call, Lowering, Overload, Row, Typing};
use crate::types::{Scalar, Space, Type, Types};

const FEATURE: &str = "__opencl_c_generic_address_space";

pub(super) const ROWS: &[Row] = &[
    Row::new(&["to_global", "to_local", "to_private"], Typing::Rule(typing), Lowering::Value(narrow)).needing(FEATURE),
    Row::new(&["get_fence"], Typing::Rule(typing), Lowering::Value(fence_flags)).needing(FEATURE),
];

fn typing(builtin: Builtin, arguments: &[Type], types: &mut Types) -> Result<Overload, String> {
    let target = if let [pointer] = *arguments { types.pointee(pointer) } else { None };
    let Some(mut target) = target.filter(|target| Space::Generic.includes(target.space())) else {
        return Err(format!("`{builtin:?}` takes one pointer to 'generic', 'global', 'local' or 'private' memory"));
    };
    target.qualifiers.space = match builtin.stem {
        "to_global" => Some(Space::Global),
        "to_local" => Some(Space::Local),
        "to_private" => Some(Space::Private),
        _ => None,
    };
    let result = if target.qualifiers.space.is_some() { types.pointer_to(target) } else { Type::UINT };
    Ok(Overload { builtin, element: Scalar::Int, parameters: arguments.into(), result })
}

fn points_into(call: &mut Call, space: Space) -> Value {
    let [pointer] = call.arguments();
    match (call.ty(pointer).space(), space) {
        (Some(Space::Generic), Space::Global) => {
            let [is_local, is_private] = [Space::Local, Space::Private].map(|other| points_into(call, other));
            let is_elsewhere = call.binary(BinaryOp::Or, is_local, is_private);
            call.not(is_elsewhere)
        }
        (Some(Space::Generic), _) => call.emit(Op::PointsInto(space), &[pointer], ir::Type::BOOL),
        (named, _) => call.constant(ir::Type::BOOL, (named == Some(space)).into()),
    }
}

fn narrow(call: &mut Call) -> Value {
    let ([pointer], ty) = (call.arguments(), call.result_type());
    let fits = points_into(call, ty.space().expect("the result is a pointer"));
    let (narrowed, null) = (call.bitcast(pointer, ty), call.constant(ty, 0));
    call.select(fits, narrowed, null)
}

fn fence_flags(call: &mut Call) -> Value {
    let is_local = points_into(call, Space::Local);
    let [local, global] = [LOCAL_FENCE, GLOBAL_FENCE].map(|flag| call.constant(ir::Type::I32, flag));
    call.select(is_local, local, global)
}
