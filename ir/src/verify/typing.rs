//! The operand and result types that each operation allows.

use super::{Verdict, require};
use crate::text::commas;
use crate::{
    BinaryOp, CastOp, Condition, Function, HostCall, Module, Op, Query, Scalar, Space, SubGroupOp, Type, UnaryOp,
};

pub(super) fn check(op: &Op, args: &[Type], result: Type, function: &Function, module: &Module) -> Verdict {
    let fits = match *op {
        Op::SlotAddress(slot) => {
            require!(function.slots.is_valid(slot), "{slot} does not exist");
            args.is_empty() && result == Type::pointer(Space::Private)
        }
        Op::GlobalAddress(id) => {
            let global = module.globals.get(id).ok_or_else(|| format!("{id} does not exist"))?;
            args.is_empty() && result == Type::pointer(global.space)
        }
        Op::Call(id) => {
            let callee = module.functions.get(id).ok_or_else(|| format!("{id} does not exist"))?;
            let (name, params) = (&callee.name, commas(&callee.params));
            require!(
                fits_call(callee, args, result),
                "`{name}` is ({params}) -> {}, not ({}) -> {result}",
                callee.result,
                commas(args)
            );
            true
        }
        Op::PointsInto(space) => {
            matches!((space, args), (Space::Private | Space::Local, &[x]) if x.scalar.is_pointer() && is_mask_of(result, x))
        }
        Op::SubGroup(op) => fits_sub_group(op, args, result),
        _ if op.is_lanewise() => fits_arithmetic(op, args, result),
        _ => fits_lane_move(op, args, result) || fits_memory(op, args, result) || fits_service(op, args, result),
    };
    require!(fits && result.lanes > 0, "{op:?} cannot be ({}) -> {result}", commas(args));
    Ok(())
}

fn fits_call(callee: &Function, args: &[Type], result: Type) -> bool {
    if args == callee.params {
        return result == callee.result;
    }
    let lanes = args.iter().map(|arg| arg.lanes).max().unwrap_or(1);
    let each_lane = if callee.result == Type::VOID { Type::VOID } else { callee.result.with_lanes(lanes) };
    args.iter().map(|arg| arg.lane()).eq(callee.params.iter().copied())
        && args.iter().all(|arg| arg.lanes == 1 || arg.lanes == lanes)
        && !callee.result.is_vector()
        && result == each_lane
}

fn fits_arithmetic(op: &Op, args: &[Type], result: Type) -> bool {
    let scalar = result.scalar;
    let same = |count: usize| args.len() == count && args.iter().all(|&arg| arg == result);
    match (op, args) {
        (Op::Unary(UnaryOp::Clz | UnaryOp::Ctz | UnaryOp::Popcount), _) => same(1) && scalar.is_int(),
        (Op::Unary(_), _) => same(1) && scalar.is_float(),
        (Op::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor), _) if scalar == Scalar::Bool => same(2),
        (Op::Binary(op), _) => same(2) && if op.is_float() { scalar.is_float() } else { scalar.is_int() },
        (Op::Fma | Op::MulAdd, _) => same(3) && scalar.is_float(),
        (Op::Compare(condition), &[x, y]) => {
            let comparable = match condition {
                Condition::FEq | Condition::FNe | Condition::FLt | Condition::FLe => x.scalar.is_float(),
                _ => is_word(x.lane()),
            };
            comparable && x == y && result == x.with_scalar(Scalar::Bool)
        }
        (Op::Select, &[condition, x, y]) => {
            (condition == Type::BOOL || is_mask_of(condition, result)) && x == result && y == result
        }
        (Op::Cast(CastOp::Bitcast), &[x]) => is_data(x) && is_data(result) && x.bytes() == result.bytes(),
        (&Op::Cast(op), &[x]) => x.lanes == result.lanes && fits_conversion(op, x.scalar, scalar),
        (Op::PtrAdd, _) => scalar.is_pointer() && args == [result, result.with_scalar(Scalar::I64)],
        (&Op::Element { scale }, _) => {
            is_scale(scale) && scalar.is_pointer() && args == [result, result.with_scalar(Scalar::I32)]
        }
        _ => false,
    }
}

fn fits_conversion(op: CastOp, from: Scalar, to: Scalar) -> bool {
    match op {
        CastOp::Truncate => from.is_int() && to.is_int() && to.bits() < from.bits(),
        CastOp::ZeroExtend | CastOp::SignExtend => {
            (from.is_int() || from == Scalar::Bool) && to.is_int() && from.bits() < to.bits()
        }
        CastOp::FloatConvert => from.is_float() && to.is_float(),
        CastOp::SignedToFloat | CastOp::UnsignedToFloat => from.is_int() && to.is_float(),
        CastOp::FloatToSigned | CastOp::FloatToUnsigned => from.is_float() && to.is_int(),
        CastOp::Bitcast => from.bits() == to.bits(),
    }
}

fn fits_lane_move(op: &Op, args: &[Type], result: Type) -> bool {
    match (op, args) {
        (Op::Splat, &[x]) => x == result.lane(),
        (Op::Build, _) => args.len() == result.lanes.into() && args.iter().all(|&arg| arg == result.lane()),
        (&Op::Extract(lane), &[vector]) => lane < vector.lanes && result == vector.lane(),
        (&Op::Insert(lane), &[vector, x]) => lane < vector.lanes && result == vector && x == vector.lane(),
        (Op::Shuffle(lanes), &[x, y]) => {
            (x == y && x.is_vector() && result.is_vector() && result.scalar == x.scalar)
                && lanes.len() == result.lanes.into()
                && lanes.iter().all(|&lane| lane / 2 < x.lanes)
        }
        (Op::Permute, [_, _] | [_, _, _]) => {
            result.scalar == Scalar::I32 && result.is_vector() && args.iter().all(|&arg| arg == result)
        }
        (Op::Any | Op::All, &[mask]) => mask.scalar == Scalar::Bool && result == Type::BOOL,
        (Op::MaskBits, &[mask]) => mask.scalar == Scalar::Bool && mask.lanes <= 64 && result == Type::I64,
        _ => false,
    }
}

fn fits_memory(op: &Op, args: &[Type], result: Type) -> bool {
    let Some((&pointer, args)) = args.split_first() else { return false };
    let void = result == Type::VOID;
    let atomic = result == Type::I32 || result == Type::I64;
    let masked = |data: Type, mask: Type| is_data(data) && is_mask_of(mask, data);
    let indexes =
        |indices: Type, data: Type| [Scalar::I32, Scalar::I64].map(|i| data.with_scalar(i)).contains(&indices);
    is_address(pointer)
        && match (op, args) {
            (Op::Load { .. }, []) => is_data(result),
            (Op::Store { .. }, &[x]) => void && is_data(x),
            (Op::MaskedLoad, &[mask]) => masked(result, mask),
            (Op::MaskedStore, &[x, mask]) => void && masked(x, mask),
            (&Op::Gather { scale }, &[indices, mask]) => {
                is_scale(scale) && indexes(indices, result) && masked(result, mask)
            }
            (&Op::Scatter { scale }, &[indices, x, mask]) => {
                void && is_scale(scale) && indexes(indices, x) && masked(x, mask)
            }
            (Op::Copy { .. }, &[source]) => void && is_address(source),
            (Op::Zero { .. }, []) => void,
            (Op::Atomic(..), _) => atomic && args == [result],
            (Op::CompareExchange, _) => atomic && args == [result; 2],
            _ => false,
        }
}

fn fits_sub_group(op: SubGroupOp, args: &[Type], result: Type) -> bool {
    let is_number =
        |is_float| !result.is_vector() && if is_float { result.scalar.is_float() } else { result.scalar.is_int() };
    match op {
        SubGroupOp::Barrier => args.is_empty() && result == Type::VOID,
        SubGroupOp::Ballot => args == [Type::BOOL] && result == Type::I64,
        SubGroupOp::Shuffle => args == [result, Type::I32] && (is_number(true) || is_number(false)),
        SubGroupOp::Clustered(combiner) => args == [result, Type::I32] && is_number(combiner.is_float()),
        SubGroupOp::Reduce(combiner) | SubGroupOp::InclusiveScan(combiner) | SubGroupOp::ExclusiveScan(combiner) => {
            args == [result] && is_number(combiner.is_float())
        }
    }
}

fn fits_service(op: &Op, args: &[Type], result: Type) -> bool {
    match (op, args) {
        (Op::Fence | Op::Barrier | Op::Yield, []) | (Op::Activate, [Type::BOOL]) => result == Type::VOID,
        (&Op::WorkItem(query, dimension), []) => {
            result == Type::I64
                && dimension < if query == Query::WorkDim || query.is_about_sub_groups() { 1 } else { 3 }
        }
        (Op::Host(HostCall::Printf), &[format, packed, Type::I64]) => {
            is_address(format) && is_address(packed) && result == Type::I32
        }
        (Op::Host(HostCall::Clock), []) => result == Type::I64,
        (Op::Host(HostCall::Enqueue), &[Type::I64, first, second]) => {
            [first, second].into_iter().all(|operand| operand == Type::I64 || is_address(operand))
                && result == Type::I64
        }
        (Op::CallAddress, [_, rest @ ..]) => {
            rest.len() <= 6 && args.iter().all(|&arg| is_word(arg)) && (result == Type::VOID || is_word(result))
        }
        _ => false,
    }
}

/// Whether memory can hold it.
fn is_data(ty: Type) -> bool {
    ty.bytes() > 0
}

fn is_address(ty: Type) -> bool {
    ty.scalar.is_pointer() && !ty.is_vector()
}

/// Whether it is one integer or pointer.
fn is_word(ty: Type) -> bool {
    (ty.scalar.is_int() || ty.scalar.is_pointer()) && !ty.is_vector()
}

fn is_mask_of(mask: Type, data: Type) -> bool {
    mask == data.with_scalar(Scalar::Bool)
}

fn is_scale(scale: u8) -> bool {
    matches!(scale, 1 | 2 | 4 | 8)
}
