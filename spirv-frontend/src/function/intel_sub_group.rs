//! The shuffles, block reads and block writes of `SPV_INTEL_subgroups`.

use ferrocl_builtins::{Meaning, Sign};
use ferrocl_ir::{self as ir, Scalar, Value};

use super::{Body, Target};
use crate::error::{Result, bail};

/// The name of the built-in that reads or writes blocks of this type.
fn block_function(verb: &str, ty: ir::Type) -> Result<String> {
    let letter = match ty.scalar {
        Scalar::I8 => 'c',
        Scalar::I16 => 's',
        Scalar::I32 => 'i',
        Scalar::I64 => 'l',
        _ => bail!("a block holds integers, not {ty}"),
    };
    let lanes = if ty.lanes > 1 { ty.lanes.to_string() } else { String::new() };
    Ok(format!("intel_sub_group_block_{verb}_u{letter}{lanes}"))
}

impl Body<'_, '_> {
    /// The operands are so many values, and a lane or a distance.
    pub(super) fn intel_shuffle(&mut self, name: &str, values: usize) -> Result<Value> {
        let mut arguments = (0..values).map(|_| self.value()).collect::<Result<Vec<_>>>()?;
        arguments.push(self.unsigned(Scalar::I32)?);
        let result = self.on_numbers(name, Sign::Unsigned, &arguments)?;
        Ok(if self.builder.ty(arguments[0]).scalar == Scalar::Bool { self.truth(result) } else { result })
    }

    /// A pointer, or an image and coordinates.
    fn block(&mut self) -> Result<Vec<(Value, Meaning)>> {
        Ok(match self.argument(Sign::Unsigned)? {
            image @ (_, Meaning::Image(..)) => vec![image, self.argument(Sign::Signed)?],
            pointer => vec![pointer],
        })
    }

    pub(super) fn read_block(&mut self, target: &Target) -> Result<Value> {
        let block = self.block()?;
        self.builtin(&block_function("read", target.ty.ir)?, &block)
    }

    pub(super) fn write_block(&mut self) -> Result<()> {
        let (mut arguments, data) = (self.block()?, self.integer()?);
        arguments.push((data, Meaning::Number(Sign::Unsigned)));
        self.builtin(&block_function("write", self.builder.ty(data))?, &arguments).map(drop)
    }
}
