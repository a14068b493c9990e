//! Structures, unions and enumerations.

use ferrocl_builtins::Limit;
use ferrocl_builtins::types::{Field, Layout, Record, RecordId, RecordKind, Scalar, Type};
use rustc_hash::FxHashMap;

use super::attribute::Attributes;
use super::declarator::Declared;
use super::scope::{Binding, Tag};
use super::{Checker, Result};
use crate::syntax::tree::{Declaration, Declarator, Enumerator, Name, Specifier, SpecifierKind, Tagged, TokenId};
use crate::token::Symbol;

/// The members of a structure or union that have been laid out so far.
struct Members {
    kind: RecordKind,
    is_packed: bool,
    /// The cap that `#pragma pack` puts on alignments.
    packing: Option<u32>,
    fields: Vec<Field>,
    by_name: FxHashMap<Symbol, usize>,
    layout: Layout,
    depth: u32,
    has_const_member: bool,
}

/// The first type that holds all values from `least` to `greatest`.
fn holding(types: &[Scalar], least: i128, greatest: i128) -> Option<Scalar> {
    types.iter().copied().find(|ty| ty.range().contains(&least) && ty.range().contains(&greatest))
}

impl Checker<'_> {
    /// The attributes of a definition: those after its keyword, and those that are taken from the start of `rest`.
    pub(super) fn definition_attributes<T>(&mut self, tagged: &Tagged<T>, rest: &mut &[Specifier]) -> Attributes {
        let mut attributes = Attributes::default();
        self.read_attributes(&tagged.attributes, &mut attributes);
        while let (Some(_), [Specifier { kind: SpecifierKind::Attributes(list), .. }, ..]) = (&tagged.members, *rest) {
            self.read_attributes(list, &mut attributes);
            rest.split_off_first();
        }
        attributes
    }

    fn wrong_tag<T>(&mut self, tag: Name) -> Result<T> {
        self.fail_at(tag.at, format!("'{}' was declared as another kind of tag", self.name(tag.symbol)))
    }

    pub(super) fn record(
        &mut self,
        kind: RecordKind,
        tagged: &Tagged<Declaration>,
        attributes: &Attributes,
        at: TokenId,
        stands_alone: bool,
    ) -> Result<Type> {
        let id = self.declare_record(kind, tagged.tag, stands_alone || tagged.members.is_some())?;
        let Some(declarations) = &tagged.members else { return Ok(Type::Record(id)) };
        let mut members = Members {
            kind,
            is_packed: attributes.is_packed,
            packing: self.unit.pragmas.packing(at),
            fields: Vec::new(),
            by_name: FxHashMap::default(),
            layout: Layout { size: 0, alignment: attributes.alignment.unwrap_or(1) },
            depth: 1,
            has_const_member: false,
        };
        for declaration in declarations {
            if self.nested(at, |checker| checker.members(declaration, &mut members)).is_err() {
                self.skipped_names.extend(declaration.declarators.iter().filter_map(|(declarator, _)| declarator.name));
            }
        }
        if self.types[id].layout.is_some() {
            return self.fail_at(at, format!("redefinition of '{}'", self.types[id].name));
        }
        let Members { fields, by_name, layout: Layout { size, alignment }, depth, has_const_member, .. } = members;
        let record = self.types.record_mut(id);
        (record.fields, record.by_name, record.depth, record.has_const_member) =
            (fields, by_name, depth, has_const_member);
        record.layout = Some(Layout { size: size.next_multiple_of(alignment.into()), alignment });
        Ok(Type::Record(id))
    }

    fn declare_record(&mut self, kind: RecordKind, tag: Option<Name>, in_this_scope: bool) -> Result<RecordId> {
        if let Some(tag) = tag {
            match if in_this_scope { self.tags.get_in_innermost(tag.symbol) } else { self.tags.get(tag.symbol) } {
                Some(Tag::Record(id)) if self.types[id].kind == kind => return Ok(id),
                Some(_) => return self.wrong_tag(tag),
                None => {}
            }
        }
        let id = self.types.add_record(Record::incomplete(kind, tag.map(|tag| self.name(tag.symbol))));
        if let Some(tag) = tag {
            self.tags.set(tag.symbol, Tag::Record(id));
        }
        Ok(id)
    }

    fn members(&mut self, declaration: &Declaration, members: &mut Members) -> Result<()> {
        let specified = self.specifiers(&declaration.specifiers, false)?;
        self.reject_storage(&specified, "a member")?;
        let is_anonymous =
            |specifier: &Specifier| matches!(&specifier.kind, SpecifierKind::Record(_, record) if record.tag.is_none());
        if declaration.declarators.is_empty() && declaration.specifiers.iter().any(is_anonymous) {
            let declared = self.declarator(&specified, &Declarator::unnamed(declaration.specifiers[0].at))?;
            return self.member(None, &declared, members);
        }
        for (declarator, width) in &declaration.declarators {
            if width.is_some() {
                return self.fail_at(declarator.at, "OpenCL C has no bit-fields");
            }
            let name = self.required_name(declarator)?;
            let declared = self.declarator(&specified, declarator)?;
            self.member(Some(name.symbol), &declared, members)?;
        }
        Ok(())
    }

    fn member(&mut self, name: Option<Symbol>, declared: &Declared, members: &mut Members) -> Result<()> {
        let ty = declared.ty;
        if ty.qualifiers.space.is_some() {
            return self.fail("a member cannot have an address space of its own");
        }
        if let Type::Image(..) | Type::Sampler | Type::Event | Type::Pipe(..) | Type::Function(_) | Type::Block(_) =
            self.types.innermost(ty.ty)
        {
            return self.fail_with("a structure or union cannot have a member of type {}", ty);
        }
        let natural = match ty.ty {
            // A flexible array member takes no room.
            Type::Array(id) if self.types[id].length.is_none() => {
                Layout { size: 0, ..self.layout(self.types[id].element)? }
            }
            other => self.layout(other)?,
        };
        let is_packed = members.is_packed || declared.attributes.is_packed;
        let alignment = if is_packed { 1 } else { declared.type_alignment.unwrap_or(natural.alignment) };
        let alignment =
            alignment.max(declared.attributes.alignment.unwrap_or(1)).min(members.packing.unwrap_or(u32::MAX));
        let offset = match members.kind {
            RecordKind::Struct => members.layout.size.next_multiple_of(alignment.into()),
            RecordKind::Union => 0,
        };
        self.bound(Limit::OBJECT_SIZE, offset + natural.size)?;
        members.has_const_member |= ty.qualifiers.is_const;
        if let Type::Record(inner) = self.types.innermost(ty.ty) {
            members.has_const_member |= self.types[inner].has_const_member;
            members.depth = members.depth.max(self.types[inner].depth + 1);
            self.bound(Limit::NESTING, members.depth)?;
        }
        members.layout.size = members.layout.size.max(offset + natural.size);
        members.layout.alignment = members.layout.alignment.max(alignment);
        members.fields.push(Field { name, ty, offset });
        let names: Vec<Symbol> = match (name, ty.ty) {
            (None, Type::Record(id)) => self.types[id].by_name.keys().copied().collect(),
            _ => name.into_iter().collect(),
        };
        self.spend(names.len() as u64)?;
        match names.into_iter().find(|&name| members.by_name.insert(name, members.fields.len() - 1).is_some()) {
            Some(name) => self.fail(format!("duplicate member '{}'", self.name(name))),
            None => Ok(()),
        }
    }

    fn enumeration_base(&mut self, specifiers: &[Specifier]) -> Result<Option<Scalar>> {
        if specifiers.is_empty() {
            return Ok(None);
        }
        match self.specifiers(specifiers, false)?.ty.ty {
            Type::Scalar(scalar) if scalar.is_integer() => Ok(Some(scalar)),
            other => self.fail_with("an enumeration's type must be an integer, not {}", other),
        }
    }

    pub(super) fn enumeration(&mut self, tagged: &Tagged<Enumerator>, is_packed: bool) -> Result<Type> {
        use Scalar::*;
        let Some(enumerators) = &tagged.members else {
            return match tagged.tag.map(|tag| (tag, self.tags.get(tag.symbol))) {
                Some((_, Some(Tag::Enum(ty)))) => Ok(Type::Scalar(ty)),
                Some((tag, Some(Tag::Record(_)))) => self.wrong_tag(tag),
                // GNU C lets an enumeration be named before it is defined.
                _ => Ok(Type::UINT),
            };
        };
        let base = self.enumeration_base(&tagged.base)?;
        let (mut next, mut least, mut greatest) = (0, 0, 0);
        for &Enumerator { name, value } in enumerators {
            let value = value.and_then(|value| self.integer_constant(value, "an enumerator").ok()).unwrap_or(next);
            (next, least, greatest) = (value + 1, value.min(least), value.max(greatest));
            let ty = base.or(holding(&[Int, UInt, Long], value, value)).unwrap_or(ULong);
            if base.is_some() && (!ty.range().contains(&value) || ty == Bool && value > 1) {
                _ = self.fail_at::<()>(name.at, format!("'{}' cannot hold the value {value}", ty.name()));
            }
            _ = self.bind(name, Binding::Constant(Type::Scalar(ty), value as u64));
        }
        let candidates = &[UChar, Char, UShort, Short, UInt, Int, ULong, Long][if is_packed { 0 } else { 4 }..];
        let Some(ty) = base.or(holding(candidates, least, greatest)) else {
            return self.fail("no integer type holds all values of this enumeration");
        };
        // Enumerators that do not fit an `int` end up with the type of the whole.
        for enumerator in enumerators {
            if let Some(Binding::Constant(own, bits)) = self.names.get(enumerator.name.symbol)
                && own != Type::INT
            {
                self.names.set(enumerator.name.symbol, Binding::Constant(Type::Scalar(ty), bits));
            }
        }
        if let Some(tag) = tagged.tag {
            if self.tags.get_in_innermost(tag.symbol).is_some() {
                return self.fail_at(tag.at, format!("redefinition of 'enum {}'", self.name(tag.symbol)));
            }
            self.tags.set(tag.symbol, Tag::Enum(ty));
        }
        Ok(Type::Scalar(ty))
    }
}
