//! `printf`, which packs its arguments as [`ferrocl_ir::printf`] describes and leaves the rest to the runtime.

use ferrocl_ir::printf::{Header, Kind};
use ferrocl_ir::{self as ir, CastOp, HostCall, Op, Value};

use super::{Builtin, Call, Lowering, Overload, Row, Typing};
use crate::types::{Scalar, Type, Types};

pub(super) const ROWS: &[Row] = &[Row::new(&["printf"], Typing::Rule(printable), Lowering::Value(printf))];

fn is_string(ty: Type, types: &Types) -> bool {
    types.pointee(ty).is_some_and(|target| matches!(target.ty, Type::Scalar(Scalar::Char | Scalar::UChar)))
}

fn printable(builtin: Builtin, arguments: &[Type], types: &mut Types) -> Result<Overload, String> {
    if !arguments.first().is_some_and(|&format| is_string(format, types)) {
        return Err("the first argument of `printf` must be a format string".into());
    }
    if let Some(&other) = arguments.iter().find(|ty| ty.element().is_none() && !ty.is_pointer()) {
        return Err(format!("`printf` cannot print a value of type `{}`", types.spell(other)));
    }
    let promoted = |&ty| if let Type::Scalar(scalar) = ty { Type::Scalar(scalar.promoted()) } else { ty };
    Ok(Overload {
        builtin,
        element: Scalar::Int,
        parameters: arguments.iter().map(promoted).collect(),
        result: Type::INT,
    })
}

fn printf(call: &mut Call) -> Value {
    let mut words = Vec::new();
    for (&value, &ty) in call.values.iter().zip(&call.overload.parameters).skip(1) {
        let (kind, wide) = match ty.element() {
            Some(element) if element.is_float() => {
                (Kind::Float, call.cast(CastOp::FloatConvert, value, ir::Scalar::F64))
            }
            Some(element) => (Kind::Integer, call.resize(value, ir::Scalar::I64, element.is_signed())),
            None if is_string(ty, call.emitter.types) => (Kind::String, value),
            None => (Kind::Integer, value),
        };
        words.push(call.constant(ir::Type::I64, Header { kind, lanes: ty.lanes() }.to_word()));
        words.extend(call.lanes_of(wide));
    }
    let bytes = 8 * words.len() as u64;
    let packed = call.function.add_slot(bytes.max(8), 8);
    let packed = call.slot_address(packed);
    for (position, word) in (0..).zip(words) {
        let address = call.offset(packed, 8 * position);
        call.store(address, word);
    }
    let arguments = [call.values[0], packed, call.constant(ir::Type::I64, bytes)];
    call.emit(Op::Host(HostCall::Printf), &arguments, ir::Type::I32)
}
