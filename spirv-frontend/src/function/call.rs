//! Calls, parameters and returns. As in OpenCL C, the caller copies what is passed by value.

use ferrocl_ir::{self as ir, Op, Value};

use super::{Body, Operand, Signature, Target};
use crate::binary::Id;
use crate::error::{Result, bail, ensure};
use crate::types::Type;
use crate::unit::Declared;

impl Body<'_, '_> {
    pub(super) fn receive_parameters(&mut self, function: Id, signature: &Signature) -> Result<()> {
        for (index, (id, ty)) in (usize::from(signature.result.is_aggregate())..).zip(&signature.parameters) {
            let (mut value, decorations) = (self.builder.param(index), self.unit.annotations.of(*id));
            // All work-items share the bytes that the host gave.
            if self.unit.entry_points.contains(function) && decorations.is_by_value && !decorations.is_read_only {
                value = self.copy_of_target(*id, ty, value)?;
            }
            self.bind(*id, Operand { value, ty: ty.clone() })?;
        }
        Ok(())
    }

    fn copy_of_target(&mut self, parameter: Id, ty: &Type, pointer: Value) -> Result<Value> {
        ensure!(ty.ir.space() == Some(ir::Space::Private), "a parameter that is ByVal must point to Function storage");
        let target = self.unit.types.target(ty)?;
        let copy = self.slot(self.unit.placement(parameter, &target)?);
        self.copy(copy, pointer, target.size()?);
        Ok(copy)
    }

    pub(super) fn call(&mut self, target: &Target) -> Result<Value> {
        let callee = self.operands.word()?;
        let Declared::Function(signature) = self.unit.get(callee)? else { bail!("%{callee} is not a function") };
        target.ty.accept(&signature.result)?;
        let result = signature.result.is_aggregate().then(|| self.temporary(&signature.result)).transpose()?;
        let mut arguments = Vec::from_iter(result);
        for (parameter, ty) in &signature.parameters {
            let id = self.operands.word()?;
            let (argument, [given, taken]) = (self.get(id)?, [id, *parameter].map(|id| self.unit.annotations.of(id)));
            ty.accept(&argument.ty)?;
            let never_changes = given.is_by_value && given.is_read_only && taken.is_read_only;
            arguments.push(match argument.value {
                value if ty.is_aggregate() => self.copy_of(ty, value)?,
                value if taken.is_by_value && !never_changes => self.copy_of_target(*parameter, ty, value)?,
                value => value,
            });
        }
        ensure!(self.operands.is_empty(), "there are more arguments than parameters");
        let returned = self.unit.module().functions[signature.function].result;
        let value = self.builder.emit(Op::Call(signature.function), &arguments, returned);
        Ok(result.unwrap_or(value))
    }

    pub(super) fn return_nothing(&mut self) -> Result<()> {
        ensure!(self.returns.ir == ir::Type::VOID, "the function must return a value");
        self.builder.ret(None);
        Ok(())
    }

    pub(super) fn return_value(&mut self) -> Result<()> {
        let ty = self.returns.clone();
        let value = self.value_of(&ty)?;
        if ty.is_aggregate() {
            self.copy(self.builder.param(0), value, ty.size()?);
        }
        self.builder.ret((!ty.is_aggregate()).then_some(value));
        Ok(())
    }
}
