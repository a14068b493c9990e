//! Objects in memory: naming their parts, reading them, assigning to them and taking their addresses.

use ferrocl_builtins::types::{Field, Qualified, RecordKind, Space, Type};
use ferrocl_ir as ir;
use smallvec::SmallVec;

use super::expression::Term;
use super::vector::Swizzle;
use super::{Checker, Operand, Reported, Result};
use crate::program::{Action, ArrayMember, Home, Lanes, NodeId};
use crate::syntax::tree::{BinaryOperator, Name};

/// An lvalue.
#[derive(Clone, Copy)]
pub struct Lvalue {
    pub address: NodeId,
    pub object: Qualified,
    /// The components that are meant, if the object is a vector and not meant as a whole.
    pub swizzle: Option<Swizzle>,
}

impl Lvalue {
    pub fn whole(address: NodeId, object: Qualified) -> Self {
        Self { address, object, swizzle: None }
    }

    pub fn ty(self) -> Type {
        self.swizzle.map_or(self.object.ty, |swizzle| swizzle.apply_to(self.object.ty))
    }
}

impl Checker<'_> {
    pub(super) fn address_of(&mut self, home: Home) -> NodeId {
        let (action, space) = match home {
            Home::Local(local) => (Action::Local(local), Space::Private),
            Home::Parameter(index) => (Action::Parameter(index), Space::Private),
            Home::Global(global) => (Action::Global(global, 0), self.globals[global.0 as usize].space),
        };
        self.nodes.add(action, &[], ir::Type::pointer(space))
    }

    /// Notes that the object at this address may be written.
    pub(super) fn expose(&mut self, address: NodeId) {
        if let Some(local) = self.nodes.variable_at(address) {
            self.local(local).may_be_written = true;
        }
    }

    /// The address of a new private object.
    pub(super) fn temporary(&mut self, ty: Type) -> Result<NodeId> {
        let layout = self.layout(ty)?;
        let local = self.add_local(layout);
        Ok(self.address_of(Home::Local(local)))
    }

    /// The address of a private copy of a value.
    pub(super) fn spill(&mut self, value: Operand) -> Result<NodeId> {
        let copy = self.temporary(value.ty)?;
        let store = self.store(copy, value, false);
        Ok(self.nodes.sequence(&[store, copy]))
    }

    pub(super) fn store(&mut self, address: NodeId, value: Operand, is_volatile: bool) -> NodeId {
        if value.ty.is_aggregate() {
            self.nodes.copy(address, value.node, self.types.size(value.ty))
        } else {
            self.nodes.store(address, value.node, is_volatile)
        }
    }

    /// The value of a term. An array gives a pointer to its first element.
    pub(super) fn read(&mut self, term: Term) -> Result<Operand> {
        let place = match term {
            Term::Value(operand) => return Ok(operand),
            Term::Lvalue(place) => place,
        };
        let Lvalue { address, object, swizzle } = place;
        let node = match (object.ty, swizzle) {
            (Type::Array(id), _) => {
                return self.address(Term::Lvalue(Lvalue::whole(address, object.with_type(self.types[id].element))));
            }
            (Type::Void, _) => address,
            (Type::Record(_), _) => self.layout(object.ty).map(|_| address)?,
            (_, Some(swizzle)) => return self.read_components(place, swizzle),
            (ty, None) => {
                self.require_type(ty)?;
                let (ir_type, is_volatile) = (self.types.ir_type(ty), object.qualifiers.is_volatile);
                match self.known_value(address, ty).filter(|_| !is_volatile) {
                    Some(lanes) => self.nodes.constant_lanes(ir_type, &lanes),
                    None => self.nodes.load(ir_type, address, is_volatile),
                }
            }
        };
        Ok(Operand { node, ty: object.ty })
    }

    /// The value at an address, if it is a constant's.
    fn known_value(&self, address: NodeId, ty: Type) -> Option<Lanes> {
        match self.nodes[address].action {
            Action::Local(local) => {
                let (known_type, lanes) = self.frame.known_values.get(&local.0)?;
                (*known_type == ty).then(|| lanes.clone())
            }
            Action::Global(global, offset) if self.globals[global.0 as usize].relocations.is_empty() => {
                let size = ty.element()?.size() as usize;
                let data = self.data_at(global, offset, self.types.size(ty))?;
                let byte = |index: usize| data.get(index).map_or(0, |&byte| u64::from(byte));
                let lane = |lane: usize| (0..size).map(|index| byte(lane * size + index) << (8 * index)).sum();
                Some((0..ty.lanes().into()).map(lane).collect())
            }
            _ => None,
        }
    }

    /// The `&` operator.
    pub(super) fn address(&mut self, term: Term) -> Result<Operand> {
        match term {
            Term::Value(value) => {
                self.fail_with("cannot take the address of a value of type {} that is not an lvalue", value.ty)
            }
            Term::Lvalue(Lvalue { swizzle: Some(_), .. }) => {
                self.fail("cannot take the address of a vector's component")
            }
            Term::Lvalue(place) if matches!(place.object.ty, Type::Image(..) | Type::Sampler) => {
                self.fail("cannot take the address of an image or a sampler")
            }
            Term::Lvalue(place) if matches!(place.object.ty, Type::Pipe(..)) => {
                self.fail("cannot take the address of a pipe")
            }
            Term::Lvalue(Lvalue { address, object, .. }) => {
                self.expose(address);
                // Programs walk from one member to the next through pointers.
                self.nodes.move_members(address, None);
                let origin = &self.nodes.origin(address).action;
                let is_foreign = matches!(origin, Action::Op(ir::Op::Load { .. }) | Action::Global(..));
                self.frame.lends_addresses |= !is_foreign && object.space().includes(Space::Private);
                Ok(Operand { node: address, ty: self.types.pointer_to(object) })
            }
        }
    }

    pub(super) fn dereference(&mut self, pointer: Operand) -> Result<Term> {
        match self.types.pointee(pointer.ty) {
            Some(object) => Ok(Term::Lvalue(Lvalue::whole(pointer.node, object))),
            None => self.fail_with("only a pointer can be dereferenced, and this is {}", pointer.ty),
        }
    }

    pub(super) fn subscript(&mut self, base: Term, index: Operand) -> Result<Term> {
        let base = match base {
            // Indexing an array does not hand out its address.
            Term::Lvalue(Lvalue { address, object: object @ Qualified { ty: Type::Array(id), .. }, .. }) => {
                Operand { node: address, ty: self.types.pointer_to(object.with_type(self.types[id].element)) }
            }
            Term::Lvalue(place) if place.ty().is_vector() => return self.subscript_vector(base, place.ty(), index),
            Term::Value(value) if value.ty.is_vector() => return self.subscript_vector(base, value.ty, index),
            _ => self.read(base)?,
        };
        let (pointer, index) = if index.ty.is_pointer() { (index, base) } else { (base, index) };
        if !pointer.ty.is_pointer() {
            return self.fail_with("only an array, a pointer or a vector can be indexed, and this is {}", pointer.ty);
        }
        if !index.ty.is_integer() {
            return self.fail_with("an index must be an integer, not {}", index.ty);
        }
        let element = self.move_pointer(pointer, index, false)?;
        self.nodes.move_members(pointer.node, Some(element.node));
        self.dereference(element)
    }

    /// The fields that lead to a member, through any anonymous structures and unions, each with its index.
    pub(super) fn member_path(&mut self, ty: Type, name: Name) -> Result<SmallVec<[(usize, Field); 2]>> {
        let mut path = SmallVec::new();
        let mut outer = ty;
        while let Type::Record(id) = outer
            && let Some(&index) = self.types[id].by_name.get(&name.symbol)
        {
            let field = self.types[id].fields[index];
            path.push((index, field));
            if field.name.is_some() {
                return Ok(path);
            }
            outer = field.ty.ty;
        }
        self.focus(name.at);
        let hint = if ty.is_pointer() { "; was '->' meant?" } else { "" };
        match ty {
            Type::Record(id) if self.types[id].layout.is_none() => {
                self.fail_with("{} is incomplete, and has no members", ty)
            }
            Type::Record(_) if self.skipped_names.contains(&name.symbol) => Err(Reported),
            _ => self.fail_with(&format!("{{}} has no member named '{}'{hint}", self.name(name.symbol)), ty),
        }
    }

    pub(super) fn member_of(&mut self, base: Term, name: Name) -> Result<Term> {
        let Lvalue { address, mut object, .. } = match base {
            Term::Lvalue(place) if place.object.ty.is_vector() => {
                return self.select_components(base, place.ty(), name);
            }
            Term::Value(value) if value.ty.is_vector() => return self.select_components(base, value.ty, name),
            Term::Lvalue(place) => place,
            Term::Value(Operand { node, ty }) => {
                Lvalue::whole(node, Qualified::in_space(ty, self.nodes[node].ty.space().unwrap_or(Space::Private)))
            }
        };
        let (mut offset, outer) = (0, self.types.layout(object.ty));
        let mut last_step = (object.ty, 0);
        for (index, field) in self.member_path(object.ty, name)? {
            last_step = (object.ty, index);
            offset += field.offset;
            object.ty = field.ty.ty;
            object.qualifiers.is_const |= field.ty.qualifiers.is_const;
            object.qualifiers.is_volatile |= field.ty.qualifiers.is_volatile;
        }
        let (whole, address) = (address, self.nodes.offset(address, offset));
        if self.unit.input.options.detail == ir::Detail::Checking {
            self.nodes.move_members(whole, Some(address));
            self.note_array_member(last_step, address, name);
        }
        if let Some((outer, inner)) = outer.zip(self.types.layout(object.ty))
            && !(offset | u64::from(outer.alignment)).is_multiple_of(inner.alignment.into())
        {
            self.nodes.mark_packed(address);
        }
        let member = Term::Lvalue(Lvalue::whole(address, object));
        match (base, object.ty) {
            (Term::Lvalue(_), _) | (_, Type::Array(_)) => Ok(member),
            (Term::Value(_), _) => self.read(member).map(Term::Value),
        }
    }

    /// A union's members overlap on purpose, and a last member of one element stands for any number of them.
    fn note_array_member(&mut self, (record, index): (Type, usize), start: NodeId, name: Name) {
        let Type::Record(record) = record else { return };
        let (record, ty) = (&self.types[record], self.types[record].fields[index].ty.ty);
        let Type::Array(array) = ty else { return };
        let is_open_ended = index + 1 == record.fields.len() && self.types[array].length <= Some(1);
        if record.kind == RecordKind::Struct && !is_open_ended && self.types.size(ty) > 0 {
            let member = ArrayMember { name: name.symbol, start, bytes: self.types.size(ty) };
            self.nodes.members.entry(start).or_default().push(member);
        }
    }

    pub(super) fn assignable(&mut self, target: Term) -> Result<Lvalue> {
        let Term::Lvalue(place) = target else {
            return self.fail("this is not an lvalue, so it cannot be assigned to");
        };
        match place.object.ty {
            Type::Array(_) | Type::Void | Type::Image(..) | Type::Sampler | Type::Pipe(..) => {
                self.fail_with("cannot assign to an object of type {}", place.object.ty)
            }
            _ if place.object.space() == Space::Constant => {
                self.fail("cannot write to the 'constant' address space, which is read-only")
            }
            _ if place.object.qualifiers.is_const => {
                self.fail_with("cannot assign to an object of type {}", place.object)
            }
            Type::Record(id) if self.types[id].has_const_member => {
                self.fail_with("cannot assign to {}, which has a 'const' member", place.object.ty)
            }
            _ if place.swizzle.is_some_and(Swizzle::has_repeats) => {
                self.fail("cannot assign to the same component twice")
            }
            _ => {
                self.layout(place.object.ty)?;
                self.expose(place.address);
                Ok(place)
            }
        }
    }

    fn write(&mut self, place: Lvalue, node: NodeId) -> NodeId {
        match place.swizzle {
            Some(swizzle) => self.write_components(place, swizzle, node),
            None => self.store(place.address, Operand { node, ty: place.ty() }, place.object.qualifiers.is_volatile),
        }
    }

    /// `=` or, with an operator, a compound assignment. The right operand is evaluated first.
    pub(super) fn assign(&mut self, target: Term, operator: Option<BinaryOperator>, right: Operand) -> Result<Operand> {
        let place = self.assignable(target)?;
        let ty = place.ty();
        let value = match operator {
            Some(operator) => self.read(target).and_then(|old| self.binary(operator, old, right))?,
            None => right,
        };
        let value = self.convert(value, ty)?;
        let store = self.write(place, value);
        Ok(Operand { node: self.nodes.sequence(&[right.node, store, value]), ty })
    }

    /// `++` and `--`.
    pub(super) fn step_by_one(&mut self, target: Term, operator: BinaryOperator, gives_old: bool) -> Result<Operand> {
        let place = self.assignable(target)?;
        let old = self.read(target)?;
        if !old.ty.is_pointer() && old.ty.element().is_none() {
            return self.fail_with("cannot increment or decrement {}", old.ty);
        }
        let one = self.constant(Type::INT, 1);
        let new = self.binary(operator, old, one)?;
        let new = self.convert(new, old.ty)?;
        let store = self.write(place, new);
        Ok(Operand { node: self.nodes.sequence(&[store, if gives_old { old.node } else { new }]), ty: old.ty })
    }
}
