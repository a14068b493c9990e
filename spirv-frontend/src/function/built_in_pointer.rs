//! Pointers to built-in variables, which lead to a private copy.
//!
//! Some producers give such a variable `CrossWorkgroup` storage, and load its components through casts and access chains.
//! Those pointers keep the ids of their types, but are represented as the private ones that they are.

use ferrocl_ir::{self as ir, Space};
use spirv::{BuiltIn, Op};

use super::{Body, Operand};
use crate::binary::Id;
use crate::error::{Result, ensure};
use crate::types::{Kind, Type, TypeData};
use crate::unit::Declared;

const PRIVATE: ir::Type = ir::Type::pointer(Space::Private);

fn made_private(pointer: &Type) -> Type {
    TypeData::plain(pointer.id, Kind::Pointer, PRIVATE).into()
}

impl Body<'_, '_> {
    pub(super) fn built_in_address(&mut self, built_in: BuiltIn, pointer: &Type) -> Result<Operand> {
        let (ty, value) = (self.unit.types.target(pointer)?, self.built_in_value(built_in)?);
        let found = self.builder.ty(value);
        ensure!(found == ty.ir, "{built_in:?} must have the type {found}");
        let address = self.temporary(&ty)?;
        self.builder.store(address, value);
        Ok(Operand { value: address, ty: made_private(pointer) })
    }

    /// The type that the result of the instruction at hand has here, given the one that it declares.
    pub(super) fn result_type(&self, op: Op, declared: Type) -> Type {
        use Op::*;
        let derives_pointer = matches!(declared.kind, Kind::Pointer)
            && (matches!(op, AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain)
                || matches!(op, Bitcast | CopyObject | PtrCastToGeneric | GenericCastToPtr));
        let mut operands = self.operands;
        if derives_pointer && operands.optional().is_some_and(|base| self.was_made_private(base)) {
            return made_private(&declared);
        }
        declared
    }

    fn was_made_private(&self, id: Id) -> bool {
        match self.results.get(&id) {
            Some(Operand { ty, .. }) => self.unit.types.get(ty.id).is_ok_and(|declared| declared.ir != ty.ir),
            None => matches!(self.unit.get(id), Ok(Declared::BuiltIn(_, ty)) if ty.ir != PRIVATE),
        }
    }
}
