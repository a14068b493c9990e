//! Vector literals and components.

use ferrocl_builtins::types::{Qualified, Space, Type, VECTOR_LANES};
use ferrocl_ir::Op;
use smallvec::SmallVec;

use super::expression::Term;
use super::lvalue::Lvalue;
use super::{Checker, Operand, Result};
use crate::program::NodeId;
use crate::syntax::tree::{ExpressionId, Name};

/// A choice of components. It may include the padding that follows a vector of three.
#[derive(Clone, Copy)]
pub struct Swizzle {
    lanes: [u8; 16],
    count: u8,
}

impl Swizzle {
    /// Takes at most 16 lanes.
    fn new(lanes: impl IntoIterator<Item = u8>) -> Self {
        let mut swizzle = Self { lanes: [0; 16], count: 0 };
        for (target, lane) in swizzle.lanes.iter_mut().zip(lanes) {
            *target = lane;
            swizzle.count += 1;
        }
        swizzle
    }

    /// Reads what follows the dot after a vector of `width` components.
    fn parse(text: &str, width: u8) -> std::result::Result<Self, &'static str> {
        let padded = width.next_power_of_two();
        let lanes: Option<SmallVec<[u8; 16]>> = match (text, text.strip_prefix(['s', 'S'])) {
            ("lo", _) => return Ok(Self::new(0..padded / 2)),
            ("hi", _) => return Ok(Self::new(padded / 2..padded)),
            ("even", _) => return Ok(Self::new((0..padded).step_by(2))),
            ("odd", _) => return Ok(Self::new((1..padded).step_by(2))),
            (_, Some(digits)) => digits.chars().map(|digit| Some(digit.to_digit(16)? as u8)).collect(),
            (_, None) => ["xyzw", "rgba"]
                .into_iter()
                .find_map(|letters| text.chars().map(|letter| Some(letters.find(letter)? as u8)).collect()),
        };
        match lanes.ok_or("components are named from 'xyzw', from 'rgba', or by 's' and hexadecimal digits")? {
            lanes if lanes.iter().any(|&lane| lane >= width) => Err("it has too few components"),
            lanes if lanes.len() == 1 || VECTOR_LANES.map(usize::from).contains(&lanes.len()) => Ok(Self::new(lanes)),
            _ => Err("1, 2, 3, 4, 8 or 16 components can be selected"),
        }
    }

    fn lanes(self) -> impl Iterator<Item = u8> {
        self.lanes.into_iter().take(self.count.into())
    }

    pub fn has_repeats(self) -> bool {
        self.lanes().fold(0u16, |seen, lane| seen | 1 << lane).count_ones() < self.count.into()
    }

    /// The type of these components of a vector.
    pub fn apply_to(self, vector: Type) -> Type {
        vector.element().map_or(vector, |element| Type::numeric(element, self.count))
    }
}

impl Checker<'_> {
    pub(super) fn vector_literal(&mut self, ty: Type, list: ExpressionId) -> Result<Operand> {
        let parts = self.comma_separated(list).into_iter().map(|part| self.value(part));
        match parts.collect::<Result<SmallVec<[_; 4]>>>()?[..] {
            [only] if !only.ty.is_vector() || only.ty.lanes() == ty.lanes() => self.cast(only, ty),
            ref parts => self.build_vector(ty, parts, false),
        }
    }

    /// Joins scalars and vectors. Only a list in braces `may_be_short`, and is then filled up with zeros.
    pub(super) fn build_vector(&mut self, ty: Type, parts: &[Operand], may_be_short: bool) -> Result<Operand> {
        let (wanted, given) = (usize::from(ty.lanes()), parts.iter().map(|part| usize::from(part.ty.lanes())).sum());
        if given > wanted || (given < wanted && !may_be_short) {
            return self.fail_with(&format!("{{}} has {wanted} components, but {given} are given"), ty);
        }
        if let Some(part) = parts.iter().find(|part| part.ty.is_vector() && part.ty.element() != ty.element()) {
            return self.fail_with(&format!("{{}} cannot be part of '{}'", self.types.spell(ty)), part.ty);
        }
        let (ir_type, element) = (self.types.ir_type(ty), ty.lane());
        let node = match *parts {
            [only] if only.ty == ty => only.node,
            [low, high] if low.ty == high.ty && low.ty.is_vector() && given == wanted => {
                self.nodes.apply(Op::Shuffle((0..ir_type.lanes).collect()), &[low.node, high.node], ir_type)
            }
            _ => {
                let mut lanes = SmallVec::<[NodeId; 16]>::new();
                for &part in parts {
                    match part.ty {
                        Type::Vector(_, count) => lanes.extend((0..count).map(|lane| self.extract(part.node, lane))),
                        _ => lanes.push(self.convert(part, element)?),
                    }
                }
                lanes.extend((given..wanted).map(|_| self.constant(element, 0).node));
                self.nodes.apply(Op::Build, &lanes, ir_type)
            }
        };
        Ok(Operand { node, ty })
    }

    fn extract(&mut self, vector: NodeId, lane: u8) -> NodeId {
        let ty = self.nodes[vector].ty;
        if ty.is_vector() { self.nodes.apply(Op::Extract(lane.into()), &[vector], ty.lane()) } else { vector }
    }

    /// `ty` is the type of `base`.
    pub(super) fn select_components(&mut self, base: Term, ty: Type, name: Name) -> Result<Term> {
        let text = self.name(name.symbol);
        self.focus(name.at);
        match Swizzle::parse(text, ty.lanes()) {
            Ok(swizzle) if ty.is_vector() => Ok(self.swizzle(base, swizzle)),
            Ok(_) => self.fail_with("{} is a scalar, and has no components", ty),
            Err(cause) => self.fail_with(&format!("{{}} has no '{text}': {cause}"), ty),
        }
    }

    fn swizzle(&mut self, base: Term, swizzle: Swizzle) -> Term {
        match base {
            Term::Value(vector) => Term::Value(self.shuffle(vector, swizzle)),
            Term::Lvalue(place) => {
                let outer =
                    |lane: u8| place.swizzle.map_or(lane, |outer| outer.lanes[usize::from(lane.min(outer.count - 1))]);
                Term::Lvalue(Lvalue { swizzle: Some(Swizzle::new(swizzle.lanes().map(outer))), ..place })
            }
        }
    }

    fn shuffle(&mut self, vector: Operand, swizzle: Swizzle) -> Operand {
        let ty = swizzle.apply_to(vector.ty);
        let existing = |lane: u8| lane.min(vector.ty.lanes() - 1);
        let node = if ty.is_vector() {
            let lanes = swizzle.lanes().map(|lane| existing(lane).into()).collect();
            self.nodes.apply(Op::Shuffle(lanes), &[vector.node, vector.node], self.types.ir_type(ty))
        } else {
            self.extract(vector.node, existing(swizzle.lanes[0]))
        };
        Operand { node, ty }
    }

    /// `v[i]`, as in GNU C.
    pub(super) fn subscript_vector(&mut self, base: Term, ty: Type, index: Operand) -> Result<Term> {
        if let Some(lane) = self.as_integer(index).filter(|lane| (0..ty.lanes().into()).contains(lane)) {
            return Ok(self.swizzle(base, Swizzle::new([lane as u8])));
        }
        let array = self.types.array_of(ty.lane(), Some(ty.lanes().into()));
        if let Term::Lvalue(Lvalue { address, object, swizzle: None }) = base {
            return self.subscript(Term::Lvalue(Lvalue::whole(address, object.with_type(array))), index);
        }
        let copy = self.read(base).and_then(|vector| self.spill(vector))?;
        let component = self.subscript(Term::Lvalue(Lvalue::whole(copy, Qualified::from(array))), index)?;
        self.read(component).map(Term::Value)
    }

    fn component(&mut self, place: Lvalue, lane: u8) -> Lvalue {
        let element = place.object.ty.lane();
        let address = self.nodes.offset(place.address, u64::from(lane) * self.types.size(element));
        Lvalue::whole(address, place.object.with_type(element))
    }

    pub(super) fn read_components(&mut self, place: Lvalue, swizzle: Swizzle) -> Result<Operand> {
        if swizzle.count == 1 && place.object.space() != Space::Private {
            let component = self.component(place, swizzle.lanes[0]);
            return self.read(Term::Lvalue(component));
        }
        let vector = self.read(Term::Lvalue(Lvalue { swizzle: None, ..place }))?;
        Ok(self.shuffle(vector, swizzle))
    }

    /// A private vector is written as a whole, which keeps it in a register. Elsewhere, the other components may be
    /// another work-item's.
    pub(super) fn write_components(&mut self, place: Lvalue, swizzle: Swizzle, value: NodeId) -> NodeId {
        let (ty, is_volatile) = (self.types.ir_type(place.object.ty), place.object.qualifiers.is_volatile);
        let written = (0..).zip(swizzle.lanes()).filter(|&(_, lane)| u16::from(lane) < ty.lanes);
        if place.object.space() == Space::Private {
            let mut vector = self.nodes.load(ty, place.address, is_volatile);
            for (source, lane) in written {
                let operands = [vector, self.extract(value, source)];
                vector = self.nodes.apply(Op::Insert(lane.into()), &operands, ty);
            }
            return self.nodes.store(place.address, vector, is_volatile);
        }
        let mut stores = SmallVec::<[NodeId; 4]>::from_slice(&[place.address]);
        for (source, lane) in written {
            let (address, component) = (self.component(place, lane).address, self.extract(value, source));
            stores.push(self.nodes.store(address, component, is_volatile));
        }
        self.nodes.sequence(&stores)
    }
}
