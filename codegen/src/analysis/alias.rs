//! Which memory an instruction touches, and whether two places can overlap. Types play no part.

use ferrocl_ir::{Function, Op, Space, Value};

#[derive(Clone, Copy)]
pub struct Location {
    /// The address is this pointer plus `offset`.
    base: Value,
    offset: i64,
    /// `None` if the access may be anywhere in the object.
    bytes: Option<u32>,
    space: Space,
}

pub enum Writes {
    Nothing,
    To(Location),
    Anything,
}

impl Location {
    /// Where a load or store of any kind goes.
    pub fn of(function: &Function, access: Value) -> Self {
        let args = function.args(access);
        let bytes = match function.op(access) {
            Op::Load { .. } | Op::MaskedLoad => Some(function.ty(access).bytes()),
            Op::Store { .. } | Op::MaskedStore => Some(function.ty(args[1]).bytes()),
            _ => None,
        };
        let (base, offset) = split_offset(function, args[0]);
        Self { base, offset, bytes, space: function.ty(args[0]).space().unwrap_or(Space::Global) }
    }

    fn may_overlap(self, other: Self, function: &Function) -> bool {
        if !self.space.includes(other.space) && !other.space.includes(self.space) {
            return false;
        }
        if let (true, Some(bytes), Some(other_bytes)) = (self.base == other.base, self.bytes, other.bytes) {
            let distance = other.offset.wrapping_sub(self.offset);
            return -i64::from(other_bytes) < distance && distance < i64::from(bytes);
        }
        match (variable(function, self.base), variable(function, other.base)) {
            (Some(one), Some(another)) => one == another,
            _ => true,
        }
    }
}

impl Writes {
    /// What other work-items may write while this one waits or synchronises counts too.
    pub fn of(function: &Function, instruction: Value) -> Self {
        match function.op(instruction) {
            Op::Store { volatile: false }
            | Op::MaskedStore
            | Op::Scatter { .. }
            | Op::Copy { .. }
            | Op::Zero { .. } => Self::To(Location::of(function, instruction)),
            op if op.has_effect() => Self::Anything,
            _ => Self::Nothing,
        }
    }

    pub fn may_change(&self, place: Location, function: &Function) -> bool {
        match self {
            _ if place.space == Space::Constant => false,
            Self::Nothing => false,
            Self::To(written) => written.may_overlap(place, function),
            Self::Anything => true,
        }
    }
}

/// A pointer as another one plus a constant.
pub fn split_offset(function: &Function, pointer: Value) -> (Value, i64) {
    match (function.op(pointer), function.args(pointer)) {
        (Op::PtrAdd, &[base, offset]) => function.as_constant(offset).map_or((pointer, 0), |bits| (base, bits as i64)),
        _ => (pointer, 0),
    }
}

/// The slot or global that a pointer plainly points into.
fn variable(function: &Function, mut pointer: Value) -> Option<&Op> {
    const STEPS: usize = 6;
    for _ in 0..STEPS {
        match function.op(pointer) {
            Op::PtrAdd | Op::Element { .. } => pointer = function.args(pointer)[0],
            op @ (Op::SlotAddress(_) | Op::GlobalAddress(_)) => return Some(op),
            _ => return None,
        }
    }
    None
}
