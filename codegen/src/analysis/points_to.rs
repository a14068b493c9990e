//! Which objects each pointer may lead into.
//!
//! Arithmetic keeps a pointer within its object, unless the offset could be the distance between two allocations: some
//! libraries pass shared memory as a base, even a null one, plus a `long`. Such a pointer may lead anywhere in its
//! space.

use std::ops::BitOr;

use cranelift_entity::{EntityRef, EntitySet, SecondaryMap};
use ferrocl_ir::{
    BinaryOp, CastOp, Flow, Function, FunctionId, Kernel, Op, Parameter, ParameterKind, Scalar, Space, Value,
};

use super::fixpoint::{Site, settle};
use super::{incoming, split_offset};
use crate::abi::{Assumed, Variant};

/// A 32-bit number that is shifted this far may be the upper part of an address.
const ADDRESS_SHIFT: u64 = 24;

/// A set of objects. Where a space has more objects than bits, some share one, which only loses precision.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Objects(u64);

impl Objects {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u64::MAX);
    /// Not an object, but a mark on a set of which a member may be too large for 32-bit offsets.
    const LARGE: Self = Self(1 << 63);
    /// Another mark, on a set of which the host may write a member at any time.
    const SHARED: Self = Self(1 << 62);
    /// The program's `global` and `constant` variables, to which no argument points.
    const PROGRAM_SCOPE: Self = Self(1 << 61);

    /// The first bit and the number of bits for the objects of a named space.
    const fn bits_of(space: Space) -> (usize, usize) {
        match space {
            Space::Private => (0, 10),
            Space::Local => (10, 14),
            Space::Global | Space::Constant | Space::Generic => (24, 37),
        }
    }

    fn numbered(space: Space, number: usize) -> Self {
        let (first, count) = Self::bits_of(space);
        Self(1 << (first + number % count))
    }

    fn every_numbered(space: Space) -> Self {
        let (first, count) = Self::bits_of(space);
        Self(((1 << count) - 1) << first)
    }

    pub fn anywhere_in(space: Space) -> Self {
        match space {
            Space::Private | Space::Local => Self::every_numbered(space),
            Space::Global | Space::Constant => {
                Self::every_numbered(space) | Self::PROGRAM_SCOPE | Self::LARGE | Self::SHARED
            }
            Space::Generic => Self::ALL,
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 & !(Self::LARGE | Self::SHARED).0 != 0
    }

    pub fn may_be_shared(self) -> bool {
        self.0 & Self::SHARED.0 != 0
    }

    /// Whether 32 bits of an offset tell apart all places in each of them.
    pub fn are_small(self) -> bool {
        self.0 & Self::LARGE.0 == 0
    }
}

impl BitOr for Objects {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// What a launch shows of the memory behind one of a kernel's parameters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pointee {
    /// Parameters with different numbers share no byte. One without a number may overlap any other.
    pub number: Option<usize>,
    pub is_small: bool,
    pub is_exclusive: bool,
    pub is_padded: bool,
    /// The parameter points to an image's descriptor, and the rest is about the image's texels.
    pub is_image: bool,
}

impl Pointee {
    /// One for each of the kernel's parameters.
    pub fn of(kernel: &Kernel, variant: &Variant) -> Vec<Self> {
        let assumed = variant.arguments.iter().copied().chain(std::iter::repeat(Assumed::default()));
        let pointee = |(parameter, assumed): (&Parameter, Assumed)| Self {
            number: assumed.memory.map(usize::from),
            is_small: assumed.is_small,
            is_exclusive: assumed.is_exclusive,
            is_padded: assumed.is_padded,
            is_image: matches!(parameter.kind, ParameterKind::Image(..)),
        };
        kernel.parameters.iter().zip(assumed).map(pointee).collect()
    }

    fn objects(self) -> Objects {
        let number = |number| Objects::numbered(Space::Global, number);
        let size = if self.is_small { Objects::NONE } else { Objects::LARGE };
        let sharing = if self.is_exclusive { Objects::NONE } else { Objects::SHARED };
        self.number.map_or(Objects::every_numbered(Space::Global), number) | size | sharing
    }
}

/// How far an integer may lead as an offset.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Span {
    #[default]
    WithinObject,
    /// It is a small `long` argument plus something, and so may be the distance to an allocation nearby.
    ToNeighbour,
    /// It may be an address, or the distance between any two allocations.
    Anywhere,
}

pub struct PointsTo {
    objects: SecondaryMap<Value, Objects>,
    spans: SecondaryMap<Value, Span>,
    /// What each access may touch. That stays true while a pass replaces its pointer by an equal one.
    accessed: SecondaryMap<Value, Objects>,
    /// Each image's descriptor, and its texels.
    images: Vec<(Value, Objects)>,
    self_contained: EntitySet<FunctionId>,
}

impl PointsTo {
    /// Tells it of the functions that touch only private and constant memory.
    pub fn with_self_contained(self, functions: &EntitySet<FunctionId>) -> Self {
        Self { self_contained: functions.clone(), ..self }
    }

    /// The space that holds all that a call may write, or read unless it is constant.
    pub fn space_of_call(&self, callee: FunctionId) -> Space {
        if self.self_contained.contains(callee) { Space::Private } else { Space::Generic }
    }

    /// `pointees` describes the first parameters of a kernel. Nothing is known of any other function's.
    pub fn new(function: &Function, flow: &Flow, pointees: Option<&[Pointee]>) -> Self {
        let mut this = Self {
            objects: SecondaryMap::new(),
            spans: SecondaryMap::new(),
            accessed: SecondaryMap::with_default(Objects::ALL),
            images: Vec::new(),
            self_contained: EntitySet::new(),
        };
        this.objects.resize(function.values.len());
        this.spans.resize(function.values.len());
        for (index, &param) in function.blocks[Function::ENTRY].params.iter().enumerate() {
            this.spans[param] =
                if function.ty(param).scalar == Scalar::I64 { Span::Anywhere } else { Span::WithinObject };
            let Some(space) = function.ty(param).space() else { continue };
            this.objects[param] = match (space, pointees.and_then(|all| all.get(index))) {
                (_, Some(pointee)) if pointee.is_image => {
                    this.images.push((param, pointee.objects()));
                    Objects::PROGRAM_SCOPE
                }
                (Space::Global | Space::Constant, Some(pointee)) => pointee.objects(),
                // These count down, so that they seldom share a bit with a variable.
                (Space::Local, Some(_)) => Objects::numbered(space, usize::MAX - index),
                _ => Objects::anywhere_in(space),
            };
        }
        this.accessed.resize(function.values.len());
        settle(function, flow, |site, _| this.update(function, flow, site));
        this
    }

    pub fn of(&self, function: &Function, pointer: Value) -> Objects {
        match (function.op(pointer), function.ty(pointer).space()) {
            (Op::Const(_), Some(space)) => Objects::anywhere_in(space),
            _ => self.objects[pointer],
        }
    }

    /// Whether an integer may be the distance from one of the kernel's buffers to another.
    pub fn may_lead_to_neighbour(&self, offset: Value) -> bool {
        self.spans[offset] == Span::ToNeighbour
    }

    pub fn accessed_by(&self, access: Value) -> Objects {
        self.accessed[access]
    }

    /// Says whether the value has learnt something.
    fn update(&mut self, function: &Function, flow: &Flow, Site { value, block, param }: Site) -> bool {
        let before = (self.objects[value], self.spans[value]);
        if let Some(index) = param {
            for (_, arg) in incoming(function, flow, block, index) {
                self.objects[value] = self.objects[value] | self.of(function, arg);
                self.spans[value] = self.spans[value].max(self.span(function, arg));
            }
        } else {
            if let Some(&pointer) = function.args(value).first().filter(|_| !function.op(value).is_pure()) {
                self.accessed[value] = self.of(function, pointer);
            }
            match function.ty(value).scalar {
                Scalar::Ptr(space) => self.objects[value] = self.targets(function, value, space),
                Scalar::I64 if self.makes_far(function, value) => self.spans[value] = Span::Anywhere,
                scalar if scalar.is_int() && self.adds_to_long(function, value) => {
                    self.spans[value] = Span::ToNeighbour
                }
                _ => {}
            }
        }
        before != (self.objects[value], self.spans[value])
    }

    fn targets(&self, function: &Function, pointer: Value, space: Space) -> Objects {
        let of = |arg| self.of(function, arg);
        match (function.op(pointer), function.args(pointer)) {
            (Op::SlotAddress(slot), _) => Objects::numbered(Space::Private, slot.index()),
            (Op::GlobalAddress(global), _) if space == Space::Local => Objects::numbered(space, global.index()),
            (Op::GlobalAddress(_), _) => Objects::PROGRAM_SCOPE,
            (Op::PtrAdd, &[_, offset]) if self.may_be_far(function, offset) => Objects::anywhere_in(space),
            (Op::PtrAdd | Op::Element { .. }, &[base, offset])
                if self.spans[offset] == Span::ToNeighbour && space.includes(Space::Global) =>
            {
                of(base) | Objects::every_numbered(Space::Global)
            }
            (Op::PtrAdd | Op::Element { .. }, &[base, _]) => of(base),
            (Op::Select, &[_, x, y]) => of(x) | of(y),
            (Op::Cast(_), &[x]) if function.ty(x).scalar.is_pointer() => of(x),
            (Op::Load { .. }, &[field]) => self.image_of(function, field).unwrap_or(Objects::anywhere_in(space)),
            _ => Objects::anywhere_in(space),
        }
    }

    /// The texels of the image whose descriptor has this field.
    fn image_of(&self, function: &Function, field: Value) -> Option<Objects> {
        let (descriptor, _) = split_offset(function, field);
        self.images.iter().find_map(|&(param, texels)| (param == descriptor).then_some(texels))
    }

    fn span(&self, function: &Function, value: Value) -> Span {
        match function.as_constant(value) {
            Some(bits)
                if function.ty(value).scalar == Scalar::I64 && (bits as i64).unsigned_abs() > u32::MAX.into() =>
            {
                Span::Anywhere
            }
            _ => self.spans[value],
        }
    }

    fn may_be_far(&self, function: &Function, value: Value) -> bool {
        self.span(function, value) == Span::Anywhere
    }

    /// A `long` that is multiplied by a variable is the length of a row, and no distance.
    fn adds_to_long(&self, function: &Function, value: Value) -> bool {
        use BinaryOp::*;
        let args = function.args(value);
        let inherits = args.iter().any(|&arg| self.spans[arg] == Span::ToNeighbour);
        match function.op(value) {
            Op::Cast(CastOp::Truncate) => {
                inherits
                    || function.blocks[Function::ENTRY].params.contains(&args[0]) && self.may_be_far(function, args[0])
            }
            Op::Binary(Mul | Shl | SDiv | UDiv | AShr | LShr) => inherits && function.op(args[1]).is_constant(),
            Op::Binary(Add | Sub) | Op::Cast(_) | Op::Select => inherits,
            _ => false,
        }
    }

    fn makes_far(&self, function: &Function, value: Value) -> bool {
        use BinaryOp::*;
        let args = function.args(value);
        let is_far = |&arg: &Value| self.may_be_far(function, arg);
        let shifts_by = |least: u64| function.as_constant(args[1]).is_some_and(|count| count % 64 >= least);
        match function.op(value) {
            Op::WorkItem(..) | Op::Unary(_) | Op::Cast(CastOp::ZeroExtend | CastOp::SignExtend) => false,
            Op::Load { .. } => self.image_of(function, args[0]).is_none(),
            Op::Binary(Shl) => is_far(&args[0]) || shifts_by(ADDRESS_SHIFT),
            Op::Binary(LShr | AShr) => is_far(&args[0]) && !shifts_by(32),
            Op::Binary(SDiv | UDiv | SMulHigh | UMulHigh) => is_far(&args[0]),
            Op::Binary(SRem | URem) => args.iter().all(is_far),
            Op::Binary(And) if function.as_constant(args[1]).is_some_and(|mask| mask <= u32::MAX.into()) => false,
            Op::Binary(_) | Op::Select | Op::Splat | Op::Build | Op::Extract(_) | Op::Insert(_) | Op::Shuffle(_) => {
                args.iter().any(is_far)
            }
            _ => true,
        }
    }
}
