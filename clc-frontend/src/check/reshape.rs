//! clang's built-ins that make a value of another type of the same bits or the same components.

use ferrocl_builtins::types::{Qualified, Space, Type, VECTOR_LANES};
use ferrocl_ir::Op;

use super::expression::Term;
use super::lvalue::Lvalue;
use super::{Checker, Operand, Result};
use crate::program::Home;
use crate::syntax::tree::{ExpressionId, ExpressionKind};

impl Checker<'_> {
    /// Checks a value and a type that it is to take, and leaves the focus where it was.
    fn value_and_type(&mut self, value: ExpressionId, ty: ExpressionId) -> Result<(Operand, Type)> {
        if !matches!(self.unit.tree[ty].kind, ExpressionKind::Type(_)) {
            return self.fail_at(self.unit.tree[ty].at, "expected a type");
        }
        let (at, value, ty) = (self.nodes.at, self.value(value)?, self.type_of(ty)?.ty);
        self.focus(at);
        self.require_type(ty).map(|()| (value, ty))
    }

    /// `__builtin_astype` and `__builtin_bit_cast`.
    pub(super) fn reinterpret(&mut self, value: ExpressionId, ty: ExpressionId) -> Result<Operand> {
        let (value, ty) = self.value_and_type(value, ty)?;
        let (from, to) = (self.layout(value.ty)?, self.layout(ty)?);
        let has_bits = |ty| !matches!(ty, Type::Array(_) | Type::Image(..) | Type::Event | Type::Pipe(..));
        if from.size != to.size || !has_bits(value.ty) || !has_bits(ty) {
            return self.fail_with(&format!("the bits of {{}} do not make a '{}'", self.types.spell(ty)), value.ty);
        }
        let is_number = |ty: Type| ty.element().is_some() && ty != Type::BOOL;
        if is_number(value.ty) && is_number(ty) {
            let standard = self.types.standard(ty);
            let name = format!("as_{}", self.types.spell(standard));
            return self.call_named(&name, &[(value, self.nodes.at)]).map(|result| Operand { ty, ..result });
        }
        let room = self.add_local(if from.alignment > to.alignment { from } else { to });
        let address = self.address_of(Home::Local(room));
        let nodes = [self.store(address, value, false), address];
        let stored = self.nodes.sequence(&nodes);
        self.read(Term::Lvalue(Lvalue::whole(stored, Qualified::in_space(ty, Space::Private))))
    }

    pub(super) fn convert_vector(&mut self, vector: ExpressionId, ty: ExpressionId) -> Result<Operand> {
        let (vector, ty) = self.value_and_type(vector, ty)?;
        match (vector.ty, ty) {
            (Type::Vector(from, given), Type::Vector(to, wanted)) if given == wanted => {
                Ok(Operand { node: self.convert_scalar(vector.node, from, to), ty })
            }
            _ => {
                let message = format!("{{}} and '{}' are not vectors of one length", self.types.spell(ty));
                self.fail_with(&message, vector.ty)
            }
        }
    }

    /// `__builtin_shufflevector` with constant indices, of which -1 leaves the choice open.
    pub(super) fn shuffle_vectors(&mut self, vectors: [ExpressionId; 2], indices: &[ExpressionId]) -> Result<Operand> {
        let (at, first, second) = (self.nodes.at, self.value(vectors[0])?, self.value(vectors[1])?);
        self.focus(at);
        let (Type::Vector(element, given), true) = (first.ty, first.ty == second.ty) else {
            return self.invalid_operands(first, second, ": a shuffle takes two vectors of one type");
        };
        let Some(count) = VECTOR_LANES.into_iter().find(|&count| usize::from(count) == indices.len()) else {
            return self.fail("a vector must have 2, 3, 4, 8 or 16 components");
        };
        let lane = |&index: &ExpressionId| match self.integer_constant(index, "the index of a component")? {
            index if (-1..2 * i128::from(given)).contains(&index) => Ok(index.max(0) as u16),
            index => self.fail(format!("the two vectors have no component {index}")),
        };
        let (lanes, ty) = (indices.iter().map(lane).collect::<Result<_>>()?, Type::Vector(element, count));
        self.focus(at);
        let node = self.nodes.apply(Op::Shuffle(lanes), &[first.node, second.node], self.types.ir_type(ty));
        Ok(Operand { node, ty })
    }
}
