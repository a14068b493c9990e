//! Rules that replace one operation by a simpler or more canonical one, given operands that are already folded.

mod arithmetic;
mod casts;
mod conditions;
mod vectors;

use ferrocl_ir::{Args, BinaryOp, CastOp, Condition, Function, Op, Scalar, Space, Type, UnaryOp, Value, eval};
use smallvec::SmallVec;

use super::simplify::Folder;
use crate::abi::little_endian;
use crate::analysis::split_offset;

/// Puts a symmetric operation's operands in one order, with a constant last.
pub fn order_operands(function: &Function, op: &Op, args: &mut Args) {
    let symmetric = match op {
        Op::Binary(op) => op.is_commutative(),
        Op::Compare(condition) => matches!(condition, Condition::Eq | Condition::Ne | Condition::FEq | Condition::FNe),
        _ => matches!(op, Op::Fma),
    };
    let rank = |value: Value| (function.op(value).is_constant(), value);
    if symmetric && rank(args[0]) > rank(args[1]) {
        args.swap(0, 1);
    }
}

pub fn simpler(folder: &mut Folder, op: &Op, args: &[Value], ty: Type) -> Option<Value> {
    if let Some(constant) = evaluate(folder, op, args, ty) {
        return Some(constant);
    }
    match (op, args) {
        (&Op::Unary(op), &[x]) => arithmetic::unary(folder, op, x),
        (&Op::Binary(op), &[x, y]) => arithmetic::binary(folder, op, x, y),
        (Op::Fma, &[x, y, z]) => arithmetic::fma(folder, x, y, z),
        (Op::PtrAdd, &[pointer, bytes]) => arithmetic::ptr_add(folder, pointer, bytes),
        (&Op::Element { scale }, &[pointer, index]) => {
            let bytes = Scalar::I32.signed(folder.constant_of(index)?) * i64::from(scale);
            let bytes = folder.function.constant(ty.with_scalar(Scalar::I64), bytes as u64);
            Some(folder.emit(Op::PtrAdd, &[pointer, bytes], ty))
        }
        (&Op::Compare(condition), &[x, y]) => conditions::compare(folder, condition, x, y),
        (Op::Select, &[condition, x, y]) => conditions::select(folder, condition, x, y),
        (&Op::Cast(op), &[x]) => casts::cast(folder, op, x, ty),
        _ => vectors::simpler(folder, op, args, ty),
    }
}

fn evaluate(folder: &mut Folder, op: &Op, args: &[Value], ty: Type) -> Option<Value> {
    let function = &*folder.function;
    let is_known = |&arg: &Value| function.op(arg).is_constant() || *function.op(arg) == Op::Build;
    if !op.is_lanewise() || !args.iter().all(is_known) || *op == Op::Select {
        return None;
    }
    let operand = function.ty(args[0]);
    if operand.lanes != ty.lanes {
        return None;
    }
    let distinct = if args.iter().all(|&arg| function.op(arg).is_constant()) { 1 } else { ty.lanes };
    let lane = |lane: u16| {
        let bits =
            args.iter().map(|&arg| constant_lane(function, arg, lane)).collect::<Option<SmallVec<[u64; 3]>>>()?;
        let result = eval::lane(op, operand.scalar, ty.scalar, &bits);
        // Whether subnormals are flushed is decided at the launch.
        let computes = !matches!(op, Op::Cast(CastOp::Bitcast) | Op::Unary(UnaryOp::FNeg | UnaryOp::FAbs));
        let has_subnormal = is_subnormal(ty.scalar, result) || bits.iter().any(|&it| is_subnormal(operand.scalar, it));
        (!(computes && has_subnormal)).then_some(result)
    };
    let lanes = (0..distinct).map(lane).collect::<Option<SmallVec<[u64; 1]>>>()?;
    Some(folder.constant_vector(ty, &lanes))
}

fn is_subnormal(scalar: Scalar, bits: u64) -> bool {
    match scalar {
        Scalar::F32 => f32::from_bits(bits as u32).is_subnormal(),
        Scalar::F64 => f64::from_bits(bits).is_subnormal(),
        _ => false,
    }
}

fn constant_lane(function: &Function, value: Value, lane: u16) -> Option<u64> {
    match *function.op(value) {
        Op::Const(bits) => Some(bits),
        Op::Undef => Some(0),
        Op::Build => constant_lane(function, function.args(value)[usize::from(lane)], 0),
        _ => None,
    }
}

/// Turns a masked access with every lane active into a plain one.
pub fn unmask(function: &mut Function, access: Value) {
    let plain = match function.op(access) {
        Op::MaskedLoad => Op::Load { volatile: false },
        Op::MaskedStore => Op::Store { volatile: false },
        _ => return,
    };
    if function.args(access).last().and_then(|&mask| function.as_constant(mask)) == Some(1) {
        function.values[access].op = plain;
        function.values[access].args.pop();
    }
}

/// What a load from a fixed place in constant data yields.
pub fn constant_data(folder: &mut Folder, read: Value) -> Option<Value> {
    let function = &*folder.function;
    let (base, offset) = split_offset(function, function.args(read)[0]);
    let (Op::Load { .. }, &Op::GlobalAddress(global)) = (function.op(read), function.op(base)) else { return None };
    let (global, ty) = (&folder.facts.module.globals[global], function.ty(read));
    if global.space != Space::Constant || !global.relocations.is_empty() {
        return None;
    }
    let bytes = global.data.as_ref()?.get(usize::try_from(offset).ok()?..)?.get(..ty.bytes() as usize)?;

    let lanes: Vec<u64> = bytes.chunks(ty.scalar.bytes() as usize).map(little_endian).collect();
    Some(folder.constant_vector(ty, &lanes))
}

/// Shorthands for writing rules.
impl Folder<'_> {
    fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    fn constant_of(&self, value: Value) -> Option<u64> {
        self.function.as_constant(value)
    }

    fn upper(&self, value: Value) -> u64 {
        self.facts.bounds.upper(self.function, value)
    }

    fn is_nonnegative(&self, value: Value) -> bool {
        self.facts.bounds.is_nonnegative(self.function, value)
    }

    /// The operands, if the value is this operation.
    fn operands(&self, value: Value, op: BinaryOp) -> Option<(Value, Value)> {
        let args = self.function.args(value);
        (*self.function.op(value) == Op::Binary(op)).then(|| (args[0], args[1]))
    }

    /// The operands, if the value is this operation with a constant.
    fn operands_with(&self, value: Value, op: BinaryOp) -> Option<(Value, u64)> {
        let (x, y) = self.operands(value, op)?;
        Some((x, self.constant_of(y)?))
    }

    fn cast_of(&self, value: Value) -> Option<(CastOp, Value)> {
        match *self.function.op(value) {
            Op::Cast(op) => Some((op, self.function.args(value)[0])),
            _ => None,
        }
    }

    /// One lane stands for all.
    fn constant_vector(&mut self, ty: Type, lanes: &[u64]) -> Value {
        if let [bits] = *lanes {
            return self.function.constant(ty, bits);
        }
        let lanes: Vec<Value> = lanes.iter().map(|&bits| self.function.constant(ty.lane(), bits)).collect();
        self.emit(Op::Build, &lanes, ty)
    }

    fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        self.emit(Op::Binary(op), &[x, y], self.ty(x))
    }

    fn binary_with(&mut self, op: BinaryOp, x: Value, bits: u64) -> Value {
        let y = self.function.constant(self.ty(x), bits);
        self.binary(op, x, y)
    }

    fn not(&mut self, x: Value) -> Value {
        self.binary_with(BinaryOp::Xor, x, u64::MAX)
    }

    fn compare(&mut self, condition: Condition, x: Value, y: Value) -> Value {
        self.emit(Op::Compare(condition), &[x, y], self.ty(x).with_scalar(Scalar::Bool))
    }

    fn cast(&mut self, op: CastOp, x: Value, to: Scalar) -> Value {
        let from = self.ty(x);
        if from.scalar == to { x } else { self.emit(Op::Cast(op), &[x], from.with_scalar(to)) }
    }

    /// Truncates, or extends as `extend` says.
    fn resize(&mut self, extend: CastOp, x: Value, to: Scalar) -> Value {
        self.cast(if to.bits() < self.ty(x).scalar.bits() { CastOp::Truncate } else { extend }, x, to)
    }
}
