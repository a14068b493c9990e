//! Conversions between numbers and pointers.

use ferrocl_builtins::{Meaning, Sign, type_name};
use ferrocl_ir::{self as ir, BinaryOp, CastOp, Scalar, Space, Value};
use spirv::{FPRoundingMode, Op};

use super::{Body, Target};
use crate::error::{Result, bail, ensure};

/// How the names of OpenCL C's functions end.
pub fn rounding_suffix(mode: Option<FPRoundingMode>) -> &'static str {
    mode.map_or("", |mode| match mode {
        FPRoundingMode::RTE => "_rte",
        FPRoundingMode::RTZ => "_rtz",
        FPRoundingMode::RTP => "_rtp",
        FPRoundingMode::RTN => "_rtn",
    })
}

impl Body<'_, '_> {
    pub(super) fn convert(&mut self, target: &Target) -> Result<Value> {
        use Sign::{Signed, Unsigned};
        let (x, from, to, cast) = match target.op {
            Op::SConvert => (self.integer()?, Signed, Signed, None),
            Op::UConvert => (self.integer()?, Unsigned, Unsigned, None),
            Op::SatConvertSToU => (self.integer()?, Signed, Unsigned, None),
            Op::SatConvertUToS => (self.integer()?, Unsigned, Signed, None),
            Op::ConvertSToF => (self.integer()?, Signed, Signed, Some(CastOp::SignedToFloat)),
            Op::ConvertUToF => (self.integer()?, Unsigned, Signed, Some(CastOp::UnsignedToFloat)),
            Op::ConvertFToS => (self.float()?, Signed, Signed, Some(CastOp::FloatToSigned)),
            Op::ConvertFToU => (self.float()?, Signed, Unsigned, Some(CastOp::FloatToUnsigned)),
            _ => (self.float()?, Signed, Signed, Some(CastOp::FloatConvert)),
        };
        let (decorations, ty) = (self.unit.annotations.of(target.id), target.ty.ir);
        let saturates = decorations.is_saturated || matches!(target.op, Op::SatConvertSToU | Op::SatConvertUToS);
        if saturates || decorations.rounding.is_some() {
            let Some(name) = type_name(ty, to) else { bail!("the result is not a number") };
            let (saturation, rounding) = (if saturates { "_sat" } else { "" }, rounding_suffix(decorations.rounding));
            return self.on_numbers(&format!("convert_{name}{saturation}{rounding}"), from, &[x]);
        }
        Ok(match cast {
            Some(cast) => self.builder.cast(cast, x, ty.scalar),
            None => self.builder.resize(x, ty.scalar, from == Signed),
        })
    }

    pub(super) fn bitcast(&mut self, Target { ty, .. }: &Target) -> Result<Value> {
        let x = self.value()?;
        let from = self.builder.ty(x);
        ensure!(from.bytes() == ty.ir.bytes(), "{from} and the type %{} differ in size", ty.id);
        Ok(self.builder.bitcast(x, ty.ir))
    }

    pub(super) fn pointer_to_integer(&mut self, target: &Target) -> Result<Value> {
        let pointer = self.pointer()?;
        let address = self.builder.bitcast(pointer, ir::Type::I64);
        Ok(self.builder.resize(address, target.ty.ir.scalar, false))
    }

    pub(super) fn integer_to_pointer(&mut self, target: &Target) -> Result<Value> {
        let address = self.unsigned(Scalar::I64)?;
        Ok(self.builder.bitcast(address, target.ty.ir))
    }

    /// Null, unless a generic pointer points into the result's space.
    pub(super) fn narrow_pointer(&mut self, target: &Target) -> Result<Value> {
        self.ask_of_pointer(match target.ty.ir.space() {
            Some(Space::Global) => "to_global",
            Some(Space::Local) => "to_local",
            _ => "to_private",
        })
    }

    /// The memory semantics are the flags of a fence, eight bits higher.
    pub(super) fn pointer_semantics(&mut self, _: &Target) -> Result<Value> {
        let flags = self.ask_of_pointer("get_fence")?;
        Ok(self.builder.binary_with(BinaryOp::Shl, flags, 8))
    }

    fn ask_of_pointer(&mut self, name: &str) -> Result<Value> {
        let pointer = self.pointer()?;
        self.builtin(name, &[(pointer, Meaning::Pointer(ir::Type::I8, Sign::Signed))])
    }
}
