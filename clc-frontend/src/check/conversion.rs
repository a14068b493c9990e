//! Implicit conversions and casts.

use ferrocl_builtins::types::{Keyword, Qualified, Scalar, Space, Type};
use ferrocl_ir::{self as ir, CastOp, Op};

use super::optional::GENERIC_ADDRESS_SPACE;
use super::{Checker, Operand, Result};
use crate::program::NodeId;
use crate::warning::Warning;

impl Checker<'_> {
    /// Whether a scalar or a pointer differs from zero.
    pub(super) fn truth(&mut self, operand: Operand) -> Result<NodeId> {
        match operand.ty {
            Type::Scalar(_) | Type::Pointer(_) => Ok(self.nodes.is_nonzero(operand.node)),
            Type::Vector(..) => self.fail_with("a condition must be a scalar, not {}; use any() or all()", operand.ty),
            other => self.fail_with("a condition must be a scalar, not {}", other),
        }
    }

    pub(super) fn convert_scalar(&mut self, node: NodeId, from: Scalar, to: Scalar) -> NodeId {
        match from.cast_to(to) {
            None => node,
            Some(_) if to == Scalar::Bool => self.nodes.is_nonzero(node),
            Some(_) if from == Scalar::Bool && to.is_float() => {
                let number = self.convert_scalar(node, from, Scalar::Int);
                self.convert_scalar(number, Scalar::Int, to)
            }
            Some(op) => self.nodes.cast(op, node, to.ir()),
        }
    }

    /// Converts a number to a scalar or to each component of a vector. A vector stays as it is.
    pub(super) fn convert_number(&mut self, operand: Operand, to: Type) -> NodeId {
        let (Type::Scalar(from), Some(element)) = (operand.ty, to.element()) else { return operand.node };
        let node = self.convert_scalar(operand.node, from, element);
        if to.is_vector() { self.nodes.apply(Op::Splat, &[node], self.types.ir_type(to)) } else { node }
    }

    pub(super) fn is_null_pointer(&self, operand: Operand) -> bool {
        let plain_void = Qualified::in_space(Type::Void, self.features.default_pointee);
        let is_void_pointer = self.types.pointee(operand.ty) == Some(plain_void);
        (operand.ty.is_integer() || is_void_pointer) && self.nodes.as_constant(operand.node) == Some(0)
    }

    /// Converts as if by assignment.
    pub(super) fn convert(&mut self, operand: Operand, to: Type) -> Result<NodeId> {
        let from = operand.ty;
        if from == to {
            return Ok(operand.node);
        }
        let hazard = match (from, to) {
            (_, Type::Pointer(_)) if self.is_null_pointer(operand) => None,
            (Type::Pointer(source), Type::Pointer(target)) => {
                let (source, target) = (self.types[source], self.types[target]);
                if source.space() != target.space() && source.space().includes(target.space()) {
                    return self.cannot_convert(
                        from,
                        to,
                        "a pointer leaves the 'generic' address space only by a cast",
                    );
                }
                self.pointer_hazard(source, target)
            }
            (Type::Pointer(_), _) if to.is_integer() && to != Type::BOOL => {
                Some((Warning::IntegerConversion, "makes an integer of a pointer"))
            }
            (_, Type::Pointer(_)) if from.is_integer() => {
                Some((Warning::IntegerConversion, "makes a pointer of an integer"))
            }
            _ => None,
        };
        let node = self.cast(operand, to)?.node;
        if let Some((kind, hazard)) = hazard {
            self.warn(kind, |types| format!("converting '{}' to '{}' {hazard}", types.spell(from), types.spell(to)));
        }
        Ok(node)
    }

    pub(super) fn pointer_hazard(&self, source: Qualified, target: Qualified) -> Option<(Warning, &'static str)> {
        let (old, new) = (source.qualifiers, target.qualifiers);
        if source.ty != Type::Void && target.ty != Type::Void && self.types.composite(source.ty, target.ty).is_none() {
            Some((Warning::IncompatiblePointers, "mixes incompatible pointer types"))
        } else if old.is_const && !new.is_const && target.space() != Space::Constant {
            Some((Warning::DiscardedQualifier, "discards 'const'"))
        } else if old.is_volatile && !new.is_volatile {
            Some((Warning::DiscardedQualifier, "discards 'volatile'"))
        } else {
            None
        }
    }

    pub(super) fn cast(&mut self, operand: Operand, to: Type) -> Result<Operand> {
        let Operand { node, ty: from } = operand;
        self.require_type(to)?;
        let node = match (from, to) {
            _ if from == to => node,
            // A `bool` sets all bits of a vector's components.
            (Type::BOOL, Type::Vector(..)) => {
                let mask = Operand { node: self.nodes.cast(CastOp::SignExtend, node, ir::Scalar::I32), ty: Type::INT };
                self.convert_number(mask, to)
            }
            (Type::Scalar(_), Type::Scalar(_) | Type::Vector(..)) => self.convert_number(operand, to),
            (_, Type::Pointer(_) | Type::Event | Type::Handle(_)) if self.is_null_pointer(operand) => {
                self.constant(to, 0).node
            }
            (Type::Pointer(source), Type::Pointer(target)) => {
                let (old, new) = (self.types[source].space(), self.types[target].space());
                if !old.includes(new) && !new.includes(old) {
                    let mut cause =
                        format!("a pointer cannot change its address space from '{}' to '{}'", old.name(), new.name());
                    if new == Space::Private && Space::Generic.includes(old) {
                        cause += &self.with_later_version(GENERIC_ADDRESS_SPACE, "one that names no space is generic");
                    }
                    return self.cannot_convert(from, to, &cause);
                }
                self.nodes.change_space(node, self.types.ir_type(to))
            }
            (Type::Pointer(_), Type::BOOL) => self.nodes.is_nonzero(node),
            (Type::Pointer(_), Type::Scalar(scalar)) if scalar.is_integer() => {
                let address = self.nodes.cast(CastOp::Bitcast, node, ir::Scalar::I64);
                self.convert_scalar(address, Scalar::ULong, scalar)
            }
            (_, Type::Pointer(_)) if from.is_integer() => {
                let address = self.convert_number(operand, Type::SIZE);
                self.nodes.cast(CastOp::Bitcast, address, self.types.ir_type(to).scalar)
            }
            (_, Type::Sampler) if from.is_integer() => self.convert_number(operand, Type::UINT),
            (Type::Vector(..), Type::Vector(..)) => {
                return self.cannot_convert(from, to, &format!("use convert_{0} or as_{0}", self.types.spell(to)));
            }
            _ => return self.cannot_convert(from, to, "the types are incompatible"),
        };
        Ok(Operand { node, ty: to })
    }

    fn cannot_convert<T>(&mut self, from: Type, to: Type, cause: &str) -> Result<T> {
        self.fail(format!("cannot convert '{}' to '{}': {cause}", self.types.spell(from), self.types.spell(to)))
    }

    /// The usual arithmetic conversions: the type that two numbers or vectors are brought to.
    pub(super) fn common_type(&mut self, left: Operand, right: Operand) -> Result<Type> {
        let (vector, element, scalar, scalar_type) = match (left.ty, right.ty) {
            (Type::Scalar(left), Type::Scalar(right)) => return Ok(Type::Scalar(left.common(right))),
            (Type::Vector(..), _) if left.ty == right.ty => return Ok(left.ty),
            (Type::Vector(element, _), Type::Scalar(scalar)) => (left.ty, element, right, scalar),
            (Type::Scalar(scalar), Type::Vector(element, _)) => (right.ty, element, left, scalar),
            (Type::Vector(..), Type::Vector(..)) => {
                return self.invalid_operands(left, right, ": the vector types differ");
            }
            _ => return self.invalid_operands(left, right, ""),
        };
        // A constant of the right kind is let through, as in `v * 0.5`: code for devices without `double` has these.
        let is_excused = self.nodes.as_constant(scalar.node).is_some() && scalar_type.is_float() == element.is_float();
        if scalar_type.standard() > element && !is_excused {
            return self.invalid_operands(left, right, ": the scalar has a greater rank than the vector's components");
        }
        Ok(vector)
    }

    pub(super) fn invalid_operands<T>(&mut self, left: Operand, right: Operand, cause: &str) -> Result<T> {
        self.fail(format!(
            "invalid operands '{}' and '{}'{cause}",
            self.types.spell(left.ty),
            self.types.spell(right.ty)
        ))
    }
}
