//! Reading the operands of the instruction at hand. A constant is emitted anew wherever it is used.

use ferrocl_ir::{self as ir, Op, Scalar, Value};

use super::Body;
use crate::binary::Id;
use crate::constant::{Constant, Contents};
use crate::error::{Result, bail, ensure};
use crate::types::Type;
use crate::unit::Declared;

#[derive(Clone)]
pub struct Operand {
    pub value: Value,
    pub ty: Type,
}

impl Body<'_, '_> {
    pub(super) fn get(&mut self, id: Id) -> Result<Operand> {
        if let Some(result) = self.results.get(&id) {
            return Ok(result.clone());
        }
        Ok(match self.unit.get(id)? {
            Declared::Constant(constant) => Operand { value: self.constant(id, &constant)?, ty: constant.ty },
            Declared::BuiltIn(built_in, ty) => self.built_in_address(built_in, &ty)?,
            _ => bail!("%{id} is not a value"),
        })
    }

    pub(super) fn operand(&mut self) -> Result<Operand> {
        let id = self.operands.word()?;
        self.get(id)
    }

    /// The next operand, which must have this type.
    pub(super) fn value_of(&mut self, ty: &Type) -> Result<Value> {
        let operand = self.operand()?;
        ty.accept(&operand.ty).map(|()| operand.value)
    }

    /// The next operand, which must be a scalar or a vector of a kind.
    fn value_where(&mut self, kind: &str, fits: fn(Scalar) -> bool) -> Result<Value> {
        let Operand { value, ty } = self.operand()?;
        ensure!(!ty.is_indirect() && fits(ty.ir.scalar), "an operand of the type %{} is not {kind}", ty.id);
        Ok(value)
    }

    pub(super) fn value(&mut self) -> Result<Value> {
        self.value_where("a scalar, a vector or a pointer", |_| true)
    }

    pub(super) fn integer(&mut self) -> Result<Value> {
        self.value_where("an integer", Scalar::is_int)
    }

    pub(super) fn float(&mut self) -> Result<Value> {
        self.value_where("a float", Scalar::is_float)
    }

    pub(super) fn boolean(&mut self) -> Result<Value> {
        self.value_where("a Boolean", |scalar| scalar == Scalar::Bool)
    }

    pub(super) fn pointer(&mut self) -> Result<Value> {
        self.value_where("a pointer", Scalar::is_pointer)
    }

    /// The next two operands, of one type.
    pub(super) fn pair(&mut self, read: fn(&mut Self) -> Result<Value>) -> Result<[Value; 2]> {
        let pair = [read(self)?, read(self)?];
        let [first, second] = pair.map(|value| self.builder.ty(value));
        ensure!(first == second, "the operands have the different types {first} and {second}");
        Ok(pair)
    }

    /// The next operand, an unsigned integer of any width, in the given one.
    pub(super) fn unsigned(&mut self, width: Scalar) -> Result<Value> {
        let value = self.integer()?;
        Ok(self.builder.resize(value, width, false))
    }

    /// The next operand's bits, if it is a constant.
    pub(super) fn known_integer(&mut self) -> Result<Option<u64>> {
        let value = self.integer()?;
        Ok(self.builder.function.as_constant(value))
    }

    pub(super) fn lanes(&mut self, vector: Value) -> Vec<Value> {
        (0..self.builder.ty(vector).lanes).map(|lane| self.builder.extract(vector, lane)).collect()
    }

    pub(super) fn undefined(&mut self, ty: &Type) -> Result<Value> {
        if ty.is_aggregate() { self.temporary(ty) } else { Ok(self.builder.function.undef(ty.ir)) }
    }

    fn constant(&mut self, id: Id, constant: &Constant) -> Result<Value> {
        let ty = &constant.ty;
        Ok(match constant.contents {
            Contents::Undefined => self.undefined(ty)?,
            _ if ty.is_aggregate() => {
                let table = self.unit.table(id, constant)?;
                let table = self.address(table);
                self.copy_of(ty, table)?
            }
            Contents::Zero => self.builder.constant(ty.ir, 0),
            Contents::Bits(bits) => self.builder.constant(ty.ir, bits),
            Contents::Address(variable, offset) => {
                let start = self.address(variable);
                let address = self.builder.offset(start, offset);
                self.builder.bitcast(address, ty.ir)
            }
            Contents::Members(ref lanes) => match lanes[0].bits() {
                Some(bits) if lanes.iter().all(|lane| lane.bits() == Some(bits)) => self.builder.constant(ty.ir, bits),
                _ => {
                    let lanes = lanes.iter().map(|lane| self.constant(id, lane)).collect::<Result<Vec<_>>>()?;
                    self.builder.build(&lanes)
                }
            },
        })
    }

    fn address(&mut self, variable: ir::GlobalId) -> Value {
        let space = self.unit.module().globals[variable].space;
        self.builder.emit(Op::GlobalAddress(variable), &[], ir::Type::pointer(space))
    }
}
