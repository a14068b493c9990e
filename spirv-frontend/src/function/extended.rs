//! The extended instruction sets. Most instructions of `OpenCL.std` have the name of their function in OpenCL C.

use ferrocl_builtins::Sign::{Signed, Unsigned};
use ferrocl_ir::Value;
use spirv::{FPRoundingMode, OpenclDebuginfo100Op, OpenclStd100Op};

use super::conversion::rounding_suffix;
use super::{Body, Target};
use crate::binary::decode;
use crate::error::{Result, bail};
use crate::unit::Declared;

impl Body<'_, '_> {
    pub(super) fn extended_instruction(&mut self, target: &Target) -> Result<Value> {
        let set = self.operands.word()?;
        match self.unit.get(set)? {
            Declared::StandardInstructions => self.standard(target),
            Declared::DebugInstructions => self.debug_information().map(|()| self.nothing()),
            Declared::NonSemanticInstructions => Ok(self.nothing()),
            _ => bail!("%{set} is not an instruction set"),
        }
    }

    /// Only the names of variables are of use.
    fn debug_information(&mut self) -> Result<()> {
        if self.operands.word()? == OpenclDebuginfo100Op::DebugDeclare as u32
            && let Ok(Declared::DebugVariable(name)) = self.unit.get(self.operands.word()?)
            && let Some(variable) = self.results.get(&self.operands.word()?)
        {
            self.unit.data.spend(name.len() as u64)?;
            self.name_variable(variable.value, (*name).into());
        }
        Ok(())
    }

    fn standard(&mut self, target: &Target) -> Result<Value> {
        use OpenclStd100Op::*;
        let instruction = self.operands.enumerant(OpenclStd100Op::from_u32)?;
        let name = format!("{instruction:?}");
        match instruction {
            fclamp => self.on_operands("clamp", Signed),
            fmax_common => self.on_operands("max", Signed),
            fmin_common => self.on_operands("min", Signed),
            // The bits of the result do not depend on the sign.
            s_upsample => self.on_operands("upsample", Unsigned),
            nan | shuffle | shuffle2 => self.on_operands(&name, Unsigned),
            // The processor's own prefetching serves the consecutive accesses that this announces.
            prefetch => Ok(self.nothing()),
            vloadn | vload_halfn | vloada_halfn => {
                self.operands.last()?;
                self.on_operands(&with_lanes(&name, target.ty.ir.lanes), Unsigned)
            }
            vstoren | vstore_halfn | vstorea_halfn => self.store_vector(&name, None),
            vstore_half_r | vstore_halfn_r | vstorea_halfn_r => {
                let mode = decode(self.operands.last()?, FPRoundingMode::from_u32)?;
                self.store_vector(name.trim_end_matches("_r"), Some(mode))
            }
            _ => match name.strip_prefix("u_") {
                Some(name) => self.on_operands(name, Unsigned),
                None => self.on_operands(name.trim_start_matches("s_"), Signed),
            },
        }
    }

    fn store_vector(&mut self, name: &str, rounding: Option<FPRoundingMode>) -> Result<Value> {
        let arguments = [self.argument(Unsigned)?, self.argument(Unsigned)?, self.argument(Unsigned)?];
        let name = with_lanes(name, self.builder.ty(arguments[0].0).lanes);
        self.builtin(&(name + rounding_suffix(rounding)), &arguments)
    }
}

/// Puts a number in place of the `n` of a name such as `vloadn`.
fn with_lanes(name: &str, lanes: u16) -> String {
    let stem = name.trim_end_matches('n');
    if lanes == 1 { stem.into() } else { format!("{stem}{lanes}") }
}
