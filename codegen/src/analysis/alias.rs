//! Which memory an instruction touches, and whether two locations can overlap. Types play no part.

use ferrocl_ir::{Function, GlobalId, Op, Slot, Space, Value};

use super::points_to::{Objects, PointsTo};
use super::split_offset;

#[derive(Clone, Copy, PartialEq)]
pub struct Location {
    /// The address is this pointer plus `offset`.
    base: Value,
    offset: i64,
    /// `None` if the access may be anywhere in the object.
    bytes: Option<u32>,
    space: Space,
    objects: Objects,
    variable: Option<Variable>,
}

#[derive(Clone, Copy, PartialEq)]
enum Variable {
    Slot(Slot),
    Global(GlobalId),
}

pub enum Writes {
    Nothing,
    To(Location),
    Anything,
}

impl Location {
    /// Where a call, or a load or store of any kind, goes. Without `points_to`, only variables and spaces are told apart.
    pub fn of(function: &Function, access: Value, points_to: Option<&PointsTo>) -> Self {
        if let &Op::Call(callee) = function.op(access) {
            let space = points_to.map_or(Space::Generic, |points_to| points_to.space_of_call(callee));
            let objects = Objects::anywhere_in(space);
            return Self { base: access, offset: 0, bytes: None, space, objects, variable: None };
        }
        let args = function.args(access);
        let bytes = match function.op(access) {
            Op::Load { .. } | Op::MaskedLoad => Some(function.ty(access).bytes()),
            Op::Store { .. } | Op::MaskedStore => Some(function.ty(args[1]).bytes()),
            _ => None,
        };
        let (base, offset) = split_offset(function, args[0]);
        let objects = points_to.map_or(Objects::ALL, |points_to| points_to.accessed_by(access));
        let space = function.ty(args[0]).space().unwrap_or(Space::Global);
        Self { base, offset, bytes, space, objects, variable: variable(function, base) }
    }

    pub fn may_overlap(self, other: Self) -> bool {
        if let (true, Some(bytes), Some(other_bytes)) = (self.base == other.base, self.bytes, other.bytes) {
            let distance = other.offset.wrapping_sub(self.offset);
            return -i64::from(other_bytes) < distance && distance < i64::from(bytes);
        }
        self.may_share_object(other)
    }

    /// Whether the two may overlap at any addresses that their pointers take.
    pub fn may_share_object(self, other: Self) -> bool {
        let share_space = self.space.includes(other.space) || other.space.includes(self.space);
        let variables = self.variable.zip(other.variable);
        share_space && self.objects.overlaps(other.objects) && variables.is_none_or(|(one, another)| one == another)
    }
}

impl Writes {
    /// What other work-items may write while this one waits or synchronises counts too.
    pub fn of(function: &Function, instruction: Value, points_to: Option<&PointsTo>) -> Self {
        match function.op(instruction) {
            Op::Store { volatile: false }
            | Op::MaskedStore
            | Op::Scatter { .. }
            | Op::Copy { .. }
            | Op::Zero { .. } => Self::To(Location::of(function, instruction, points_to)),
            &Op::Call(callee) if points_to.is_some_and(|it| it.space_of_call(callee) == Space::Private) => {
                Self::To(Location::of(function, instruction, points_to))
            }
            op if op.has_effect() => Self::Anything,
            _ => Self::Nothing,
        }
    }

    pub fn may_change(&self, location: Location) -> bool {
        match self {
            _ if location.space == Space::Constant => false,
            Self::Nothing => false,
            Self::To(written) => written.may_overlap(location),
            Self::Anything => true,
        }
    }
}

/// The slot or global that a pointer plainly points into.
fn variable(function: &Function, mut pointer: Value) -> Option<Variable> {
    const STEPS: usize = 6;
    for _ in 0..STEPS {
        match function.op(pointer) {
            Op::PtrAdd | Op::Element { .. } => pointer = function.args(pointer)[0],
            &Op::SlotAddress(slot) => return Some(Variable::Slot(slot)),
            &Op::GlobalAddress(global) => return Some(Variable::Global(global)),
            _ => return None,
        }
    }
    None
}
