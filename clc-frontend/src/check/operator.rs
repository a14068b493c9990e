//! The unary and binary operators on values.

use ferrocl_builtins::types::{Qualified, Scalar, Space, Type};
use ferrocl_ir::{self as ir, BinaryOp, CastOp, Condition, Op, UnaryOp};

use super::{Checker, Operand, Result};
use crate::program::NodeId;
use crate::syntax::tree::{BinaryOperator, UnaryOperator};
use crate::warning::Warning;

/// Picks the instruction for floats, signed integers or unsigned ones.
fn by_kind<T>(element: Scalar, float: T, signed: T, unsigned: T) -> T {
    match (element.is_float(), element.is_signed()) {
        (true, _) => float,
        (false, true) => signed,
        (false, false) => unsigned,
    }
}

/// The address space of one that includes that of the other.
fn common_space(x: Qualified, y: Qualified) -> Option<Space> {
    [x.space(), y.space()].into_iter().find(|space| space.includes(x.space()) && space.includes(y.space()))
}

fn instruction(operator: BinaryOperator, element: Scalar) -> BinaryOp {
    use BinaryOp::*;
    match operator {
        BinaryOperator::Multiply => by_kind(element, FMul, Mul, Mul),
        BinaryOperator::Divide => by_kind(element, FDiv, SDiv, UDiv),
        BinaryOperator::Add => by_kind(element, FAdd, Add, Add),
        BinaryOperator::Subtract => by_kind(element, FSub, Sub, Sub),
        BinaryOperator::Remainder if element.is_signed() => SRem,
        BinaryOperator::Remainder => URem,
        BinaryOperator::ShiftLeft => Shl,
        BinaryOperator::ShiftRight if element.is_signed() => AShr,
        BinaryOperator::ShiftRight => LShr,
        BinaryOperator::And | BinaryOperator::LogicalAnd => And,
        BinaryOperator::Or | BinaryOperator::LogicalOr => Or,
        BinaryOperator::Xor => Xor,
        _ => unreachable!("{operator:?} is a comparison"),
    }
}

impl Checker<'_> {
    /// The result of a test on operands of type `tested`: 1 or 0 for scalars, and -1 or 0 in each lane for vectors.
    fn verdict(&mut self, truth: NodeId, tested: Type) -> Operand {
        let (op, element) = match tested {
            Type::Vector(element, _) => (CastOp::SignExtend, element.to_signed()),
            _ => (CastOp::ZeroExtend, Scalar::Int),
        };
        Operand { node: self.nodes.cast(op, truth, element.ir()), ty: Type::numeric(element, tested.lanes()) }
    }

    /// The integer promotions, which leave vectors alone.
    pub(super) fn promote(&mut self, operand: Operand) -> Operand {
        let ty = if let Type::Scalar(scalar) = operand.ty { Type::Scalar(scalar.promoted()) } else { operand.ty };
        Operand { node: self.convert_number(operand, ty), ty }
    }

    pub(super) fn unary(&mut self, operator: UnaryOperator, operand: Operand) -> Result<Operand> {
        if operator == UnaryOperator::Not {
            let truth = if operand.ty.is_vector() { self.nodes.is_nonzero(operand.node) } else { self.truth(operand)? };
            let opposite = self.nodes.binary_with(BinaryOp::Xor, truth, 1);
            return Ok(self.verdict(opposite, operand.ty));
        }
        let Operand { node, ty } = self.promote(operand);
        let node = match (operator, ty.element()) {
            (UnaryOperator::Plus, Some(_)) => node,
            (UnaryOperator::Minus, Some(element)) if element.is_float() => self.negate(node),
            (UnaryOperator::Minus, Some(_)) => {
                let zero = self.constant(ty, 0).node;
                self.nodes.binary(BinaryOp::Sub, zero, node)
            }
            (_, Some(element)) if element.is_integer() => self.nodes.binary_with(BinaryOp::Xor, node, u64::MAX),
            _ => return self.fail_with("this operator does not apply to {}", operand.ty),
        };
        Ok(Operand { node, ty })
    }

    fn negate(&mut self, float: NodeId) -> NodeId {
        self.nodes.apply(Op::Unary(UnaryOp::FNeg), &[float], self.nodes[float].ty)
    }

    pub(super) fn binary(&mut self, operator: BinaryOperator, left: Operand, right: Operand) -> Result<Operand> {
        if operator.is_logical() && !left.ty.is_vector() && !right.ty.is_vector() {
            return self.short_circuit(operator, left, right);
        }
        if let (
            BinaryOperator::Equal | BinaryOperator::NotEqual,
            (ty @ Type::Handle(_), _) | (_, ty @ Type::Handle(_)),
        ) = (operator, (left.ty, right.ty))
        {
            let (x, y) = (self.convert(left, ty)?, self.convert(right, ty)?);
            let truth = self.compare(operator, Scalar::ULong, x, y);
            return Ok(self.verdict(truth, Type::INT));
        }
        if left.ty.is_pointer() || right.ty.is_pointer() {
            return self.on_pointers(operator, left, right);
        }
        if operator.needs_integers()
            && [left, right].iter().any(|operand| operand.ty.element().is_some_and(Scalar::is_float))
        {
            return self.invalid_operands(left, right, ": this operator needs integers");
        }
        if operator.is_shift() {
            return self.shift(operator, left, right);
        }
        let ty = self.common_type(left, right)?;
        let element = ty.element().expect("the common type is a number or a vector");
        let [x, y] = [left, right].map(|operand| self.convert_number(operand, ty));
        if operator.is_comparison() {
            let truth = self.compare(operator, element, x, y);
            return Ok(self.verdict(truth, ty));
        }
        let op = instruction(operator, element);
        if operator.is_logical() {
            let [x, y] = [x, y].map(|operand| self.nodes.is_nonzero(operand));
            let truth = self.nodes.binary(op, x, y);
            return Ok(self.verdict(truth, ty));
        }
        let node = self.contract(op, x, y).unwrap_or_else(|| self.nodes.binary(op, x, y));
        Ok(Operand { node, ty })
    }

    /// Fuses a sum or a difference with a product among its operands.
    fn contract(&mut self, op: BinaryOp, x: NodeId, y: NodeId) -> Option<NodeId> {
        if !matches!(op, BinaryOp::FAdd | BinaryOp::FSub) || !self.unit.pragmas.may_contract(self.nodes.at) {
            return None;
        }
        let factors =
            |node| self.nodes.operands_of(node, Op::Binary(BinaryOp::FMul)).map(|factors| (factors[0], factors[1]));
        let (mut operands, subtracted) = match (factors(x), factors(y)) {
            (Some((a, b)), _) => ([a, b, y], 2),
            (None, Some((a, b))) => ([a, b, x], 0),
            (None, None) => return None,
        };
        if op == BinaryOp::FSub {
            operands[subtracted] = self.negate(operands[subtracted]);
        }
        let fused = self.nodes.apply(Op::MulAdd, &operands, self.nodes[x].ty);
        Some(if subtracted == 0 { self.nodes.after(x, y, fused) } else { fused })
    }

    fn compare(&mut self, operator: BinaryOperator, element: Scalar, x: NodeId, y: NodeId) -> NodeId {
        use Condition::*;
        let condition = match operator {
            BinaryOperator::Equal => by_kind(element, FEq, Eq, Eq),
            BinaryOperator::NotEqual => by_kind(element, FNe, Ne, Ne),
            BinaryOperator::Less | BinaryOperator::Greater => by_kind(element, FLt, SLt, ULt),
            _ => by_kind(element, FLe, SLe, ULe),
        };
        if !matches!(operator, BinaryOperator::Greater | BinaryOperator::GreaterEqual) {
            return self.nodes.compare(condition, x, y);
        }
        let swapped = self.nodes.compare(condition, y, x);
        self.nodes.after(x, y, swapped)
    }

    fn short_circuit(&mut self, operator: BinaryOperator, left: Operand, right: Operand) -> Result<Operand> {
        let (first, second) = (self.truth(left)?, self.truth(right)?);
        let is_or = operator == BinaryOperator::LogicalOr;
        let decided = self.constant(Type::BOOL, is_or.into()).node;
        let (if_true, if_false) = if is_or { (decided, second) } else { (second, decided) };
        let truth = self.nodes.choose(first, if_true, if_false, ir::Type::BOOL);
        Ok(self.verdict(truth, Type::INT))
    }

    /// The count is taken modulo the width, which the IR's shifts do.
    fn shift(&mut self, operator: BinaryOperator, left: Operand, right: Operand) -> Result<Operand> {
        let Operand { node, ty } = self.promote(left);
        let (element, count) = match (ty.element(), right.ty) {
            (Some(element), Type::Scalar(_)) => (element, self.convert_number(right, ty)),
            (Some(element), Type::Vector(count, lanes)) if lanes == ty.lanes() => {
                (element, self.convert_scalar(right.node, count, element))
            }
            _ => return self.invalid_operands(left, right, ""),
        };
        Ok(Operand { node: self.nodes.binary(instruction(operator, element), node, count), ty })
    }

    fn on_pointers(&mut self, operator: BinaryOperator, left: Operand, right: Operand) -> Result<Operand> {
        let is_subtraction = operator == BinaryOperator::Subtract;
        match operator {
            BinaryOperator::Add | BinaryOperator::Subtract if right.ty.is_integer() => {
                self.move_pointer(left, right, is_subtraction)
            }
            BinaryOperator::Add if left.ty.is_integer() => self.move_pointer(right, left, false),
            BinaryOperator::Subtract => self.distance(left, right),
            _ if operator.is_comparison() => {
                let ty = self.common_pointer(left, right)?;
                let (x, y) = (self.cast(left, ty)?.node, self.cast(right, ty)?.node);
                let truth = self.compare(operator, Scalar::ULong, x, y);
                Ok(self.verdict(truth, Type::INT))
            }
            _ => self.invalid_operands(left, right, ""),
        }
    }

    /// The size of what a pointer steps over.
    fn stride(&mut self, pointer: Type) -> Result<u64> {
        match self.types.pointee(pointer).map(|pointee| pointee.ty) {
            None | Some(Type::Void) => Ok(1),
            Some(ty) => Ok(self.layout(ty)?.size),
        }
    }

    pub(super) fn move_pointer(&mut self, pointer: Operand, count: Operand, backwards: bool) -> Result<Operand> {
        let stride = self.stride(pointer.ty)?;
        let stride = if backwards { stride.wrapping_neg() } else { stride };
        // Unrolled code is mostly constant indices, so they take as few nodes as they can.
        if let Some(count) = self.as_integer(count) {
            return Ok(Operand { node: self.nodes.offset(pointer.node, stride.wrapping_mul(count as u64)), ..pointer });
        }
        let count = self.convert_number(count, Type::LONG);
        let bytes = match stride {
            1 => count,
            stride => self.nodes.binary_with(BinaryOp::Mul, count, stride),
        };
        Ok(Operand { node: self.nodes.ptr_add(pointer.node, bytes), ..pointer })
    }

    fn distance(&mut self, left: Operand, right: Operand) -> Result<Operand> {
        match (self.types.pointee(left.ty), self.types.pointee(right.ty)) {
            (Some(x), Some(y)) if common_space(x, y).is_some() && self.types.composite(x.ty, y.ty).is_some() => {}
            _ => return self.invalid_operands(left, right, ": only pointers of one type can be subtracted"),
        }
        let stride = self.stride(left.ty)?;
        let (x, y) = (self.cast(left, Type::LONG)?.node, self.cast(right, Type::LONG)?.node);
        let bytes = self.nodes.binary(BinaryOp::Sub, x, y);
        let node = match stride.is_power_of_two() {
            true => self.nodes.binary_with(BinaryOp::AShr, bytes, stride.ilog2().into()),
            false => self.nodes.binary_with(BinaryOp::SDiv, bytes, stride),
        };
        Ok(Operand { node, ty: Type::LONG })
    }

    /// The type in which two operands, at least one of them a pointer, are compared or chosen between.
    pub(super) fn common_pointer(&mut self, left: Operand, right: Operand) -> Result<Type> {
        match (self.types.pointee(left.ty), self.types.pointee(right.ty)) {
            (Some(_), _) if self.is_null_pointer(right) => Ok(left.ty),
            (_, Some(_)) if self.is_null_pointer(left) => Ok(right.ty),
            (Some(x), Some(y)) if common_space(x, y).is_none() => {
                self.invalid_operands(left, right, ": they point into different address spaces")
            }
            (Some(mut x), Some(y)) => {
                let composite = self.types.composite(x.ty, y.ty);
                if composite.is_none() && x.ty != Type::Void && y.ty != Type::Void {
                    self.warn(Warning::DistinctPointers, |types| {
                        format!("the pointer types '{}' and '{}' differ", types.spell(left.ty), types.spell(right.ty))
                    });
                }
                x.qualifiers.space = common_space(x, y);
                x.qualifiers.is_const |= y.qualifiers.is_const;
                x.qualifiers.is_volatile |= y.qualifiers.is_volatile;
                Ok(self.types.pointer_to(x.with_type(composite.unwrap_or(Type::Void))))
            }
            _ if left.ty.is_integer() || right.ty.is_integer() => {
                self.warn(Warning::IntegerWithPointer, |_| "a pointer is mixed with an integer".into());
                Ok(if left.ty.is_pointer() { left.ty } else { right.ty })
            }
            _ => self.invalid_operands(left, right, ""),
        }
    }
}
