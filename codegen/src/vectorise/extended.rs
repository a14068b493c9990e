//! Addresses whose lanes are evenly spaced unless a narrow index wraps within the bundle before it is extended.
//!
//! Where nothing rules that out, a few scalar instructions test it for each bundle. The lanes' own addresses are then
//! computed only on the path that finds a wrap.

use ferrocl_ir::{Args, BinaryOp, CastOp, Condition, Op, Type, Value};

use super::widen::Widener;
use crate::analysis::linear_stride;

/// How many operations may lie between an extension and its address.
const REACH: u32 = 8;

impl Widener<'_> {
    pub fn stride_unless_wrapped(&self, pointer: Value) -> Option<i64> {
        self.extended_stride(pointer, REACH)
    }

    fn extended_stride(&self, value: Value, reach: u32) -> Option<i64> {
        let args = self.source.args(value);
        self.shapes[value].stride().or_else(|| match self.source.op(value) {
            Op::Cast(CastOp::ZeroExtend | CastOp::SignExtend) if self.source.ty(value) == Type::I64 => {
                self.shapes[args[0]].stride()
            }
            // A narrower sum could wrap too.
            _ if self.source.ty(value).scalar.bits() < 64 => None,
            _ => linear_stride(self.source, value, |index| self.extended_stride(args[index], reach.checked_sub(1)?)),
        })
    }

    /// The value in the first lane. `is_even` gains the tests that no extension on the way to it wraps.
    pub fn first_lane(&mut self, value: Value, is_even: &mut Value) -> Value {
        if self.shapes[value].stride().is_some() {
            return self.scalar(value);
        }
        let data = &self.source.values[value];
        let args: Args = data.args.iter().map(|&arg| self.first_lane(arg, is_even)).collect();
        let first = self.builder.emit(data.op.clone(), &args, data.ty);
        if let Op::Cast(extend @ (CastOp::ZeroExtend | CastOp::SignExtend)) = data.op {
            let span = self.shapes[data.args[0]].stride().unwrap_or(0) * i64::from(self.width - 1);
            let builder = &mut self.builder;
            let narrow_last = builder.binary_with(BinaryOp::Add, args[0], span);
            let last = builder.cast(extend, narrow_last, data.ty.scalar);
            let expected = builder.binary_with(BinaryOp::Add, first, span);
            let has_not_wrapped = builder.compare(Condition::Eq, last, expected);
            *is_even = builder.binary(BinaryOp::And, *is_even, has_not_wrapped);
        }
        first
    }

    /// The value in every lane, computed afresh here.
    pub fn every_lane(&mut self, value: Value) -> Value {
        if self.shapes[value].stride().is_some() {
            return self.vector(value);
        }
        let data = &self.source.values[value];
        let args: Args = data.args.iter().map(|&arg| self.every_lane(arg)).collect();
        self.builder.emit(data.op.clone(), &args, data.ty.with_lanes(self.width))
    }
}
