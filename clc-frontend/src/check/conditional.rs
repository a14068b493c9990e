//! The `?:` operator.

use ferrocl_builtins::types::{Scalar, Space, Type};
use ferrocl_ir::{CastOp, Condition, Op};
use smallvec::SmallVec;

use super::{Checker, Operand, Result};
use crate::program::NodeId;
use crate::syntax::tree::{ExpressionId, ExpressionKind};

impl Checker<'_> {
    pub(super) fn conditional_chain(&mut self, mut id: ExpressionId) -> Result<Operand> {
        let mut arms = SmallVec::<[_; 1]>::new();
        while let ExpressionKind::Conditional(condition, if_true, if_false) = self.unit.tree[id].kind {
            let condition = self.value(condition)?;
            arms.push((self.unit.tree[id].at, condition, if_true.map(|if_true| self.value(if_true)).transpose()?));
            id = if_false;
        }
        let mut result = self.value(id)?;
        for (at, condition, if_true) in arms.into_iter().rev() {
            self.proceed_to(at)?;
            let arms = [if_true.unwrap_or(condition), result];
            result = match condition.ty {
                Type::Vector(element, lanes) => self.select_lanes(condition.node, element, lanes, arms)?,
                _ => self.choose(condition, arms)?,
            };
            if if_true.is_none() && self.nodes.as_constant(condition.node).is_none() {
                result.node = self.nodes.sequence(&[condition.node, result.node]);
            }
        }
        Ok(result)
    }

    fn choose(&mut self, condition: Operand, [if_true, if_false]: [Operand; 2]) -> Result<Operand> {
        let condition = self.truth(condition)?;
        let ty = match (if_true.ty, if_false.ty) {
            (Type::Void, _) | (_, Type::Void) => Type::Void,
            (Type::Pointer(_), _) | (_, Type::Pointer(_)) => self.common_pointer(if_true, if_false)?,
            (Type::Image(..), _) => return self.fail("an image can only be passed to a function"),
            (ty @ (Type::Record(_) | Type::Sampler | Type::Event | Type::Handle(_)), other) if ty == other => ty,
            _ => self.common_type(if_true, if_false)?,
        };
        let (if_true, if_false) = (self.arm(if_true, ty)?, self.arm(if_false, ty)?);
        Ok(Operand { node: self.nodes.choose(condition, if_true, if_false, self.types.ir_type(ty)), ty })
    }

    fn arm(&mut self, operand: Operand, ty: Type) -> Result<NodeId> {
        match ty {
            Type::Void => Ok(operand.node),
            // Both addresses have to be in one address space.
            Type::Record(_) if self.nodes[operand.node].ty.space() != Some(Space::Private) => self.spill(operand),
            Type::Record(_) => {
                self.expose(operand.node);
                Ok(operand.node)
            }
            Type::Pointer(_) => Ok(self.cast(operand, ty)?.node),
            _ => Ok(self.convert_number(operand, ty)),
        }
    }

    /// With a vector condition, both operands are evaluated, and each component's top bit chooses between them.
    fn select_lanes(&mut self, mask: NodeId, element: Scalar, lanes: u8, arms: [Operand; 2]) -> Result<Operand> {
        let ty = match (arms[0].ty, arms[1].ty) {
            // Scalars are not promoted here.
            (Type::Scalar(x), Type::Scalar(y)) => Type::Vector(x.standard().max(y.standard()).max(Scalar::Char), lanes),
            _ => self.common_type(arms[0], arms[1])?,
        };
        if element.is_float() || ty.lanes() != lanes || ty.element().map(Scalar::size) != Some(element.size()) {
            let message = format!(
                "the condition {{}} must be an integer vector with the number and size of components of '{}'",
                self.types.spell(ty)
            );
            return self.fail_with(&message, Type::Vector(element, lanes));
        }
        let is_set = match self.nodes.operands_of(mask, Op::Cast(CastOp::SignExtend)) {
            Some(&[truth]) if self.nodes[truth].ty.scalar == Scalar::Bool.ir() => truth,
            _ => self.nodes.compare_with(Condition::SLt, mask, 0),
        };
        let [if_true, if_false] = arms.map(|arm| self.convert_number(arm, ty));
        Ok(Operand { node: self.nodes.apply(Op::Select, &[is_set, if_true, if_false], self.types.ir_type(ty)), ty })
    }
}
