//! Initializers: which value goes to which offset.

use ferrocl_builtins::types::{RecordKind, Scalar, Type};
use smallvec::SmallVec;

use super::{Checker, Operand, Result};
use crate::program::NodeId;
use crate::syntax::tree::{Designator, ExpressionId, ExpressionKind, Item, Range};
use crate::warning::Warning;

#[derive(Clone, Copy)]
pub struct Entry {
    pub offset: u64,
    pub ty: Type,
    /// Without a value, the entry zeroes what earlier ones have set.
    pub value: Option<NodeId>,
}

/// What follows the `=` of a variable.
#[derive(Clone, Copy)]
pub(super) enum Given {
    Written(ExpressionId),
    /// It was needed to know the variable's type.
    Checked(Operand),
}

/// What an initializer sets, in order. All else is zero.
#[derive(Default)]
pub struct Initializer {
    pub entries: SmallVec<[Entry; 1]>,
    /// Where the entry that reaches furthest ends.
    pub end: u64,
    /// Whether some entry starts before the end of an earlier one.
    pub is_unordered: bool,
}

impl Initializer {
    pub fn only_value(&self) -> Option<NodeId> {
        if let [entry] = self.entries[..] { entry.value } else { None }
    }

    fn push(&mut self, entry: Entry, size: u64) {
        self.is_unordered |= entry.offset < self.end;
        self.end = self.end.max(entry.offset + size);
        self.entries.push(entry);
    }
}

/// An aggregate that is being filled, and the member or element whose turn it is.
#[derive(Clone, Copy)]
struct Cursor {
    ty: Type,
    offset: u64,
    index: u64,
}

/// A range designator: what was set in one element is set in `count` more.
struct Repetition {
    count: u64,
    stride: u64,
}

impl Checker<'_> {
    pub(super) fn given_initializer(&mut self, ty: &mut Type, given: Given) -> Result<Initializer> {
        let operand = match given {
            Given::Written(value) => return self.initializer(ty, value),
            Given::Checked(operand) => operand,
        };
        let (mut initializer, size) = (Initializer::default(), self.layout(*ty)?.size);
        initializer.push(Entry { offset: 0, ty: *ty, value: Some(self.convert(operand, *ty)?) }, size);
        Ok(initializer)
    }

    /// Checks the initializer of an object. An array of unknown length gets its length from it.
    pub(super) fn initializer(&mut self, ty: &mut Type, value: ExpressionId) -> Result<Initializer> {
        let mut initializer = Initializer::default();
        let unsized_element = match *ty {
            Type::Array(id) if self.types[id].length.is_none() => Some(self.types[id].element),
            _ => self.layout(*ty).map(|_| None)?,
        };
        let length = self.fill(*ty, 0, value, &mut initializer)?;
        if let Some(element) = unsized_element {
            *ty = self.array_of(element, length)?;
        }
        Ok(initializer)
    }

    /// Initializes one object, and returns how many of its elements were reached.
    fn fill(&mut self, ty: Type, offset: u64, value: ExpressionId, out: &mut Initializer) -> Result<u64> {
        let expression = &self.unit.tree[value];
        if let Some(length) = self.fill_from_string(ty, offset, value, out)? {
            return Ok(length);
        }
        let node = match (&expression.kind, ty) {
            (ExpressionKind::Braces(items), Type::Array(_) | Type::Record(_)) => {
                if offset < out.end {
                    out.push(Entry { offset, ty, value: None }, self.types.size(ty));
                }
                return self.nested(expression.at, |checker| checker.fill_aggregate(ty, offset, items, out));
            }
            (ExpressionKind::Braces(items), _) => {
                self.nested(expression.at, |checker| checker.braced_value(ty, items, value))?
            }
            (_, Type::Array(_)) => {
                return self.fail_at(expression.at, "an array must be initialized by a list in braces or a string");
            }
            _ => self.converted(value, ty)?,
        };
        out.push(Entry { offset, ty, value: Some(node) }, self.types.size(ty));
        Ok(1)
    }

    /// A scalar or a vector in braces.
    fn braced_value(&mut self, ty: Type, items: &[Item], braces: ExpressionId) -> Result<NodeId> {
        let at = self.unit.tree[braces].at;
        if items.iter().any(|item| !item.designators.is_empty()) {
            self.focus(at);
            return self.fail_with("a designator needs a structure, union or array, not {}", ty);
        }
        let parts = items.iter().map(|item| match &self.unit.tree[item.value].kind {
            ExpressionKind::Braces(inner) => Ok(Operand { node: self.braced_value(ty, inner, item.value)?, ty }),
            _ => self.value(item.value),
        });
        let parts = parts.collect::<Result<Vec<_>>>()?;
        self.focus(at);
        match parts[..] {
            [] => Ok(self.constant(ty, 0).node),
            _ if ty.is_vector() => Ok(self.build_vector(ty, &parts, true)?.node),
            [only] => self.convert(only, ty),
            _ => self.fail_with("too many values in the initializer of {}", ty),
        }
    }

    fn fill_from_string(
        &mut self,
        ty: Type,
        offset: u64,
        value: ExpressionId,
        out: &mut Initializer,
    ) -> Result<Option<u64>> {
        let Type::Array(id) = ty else { return Ok(None) };
        let array = self.types[id];
        let (Type::Scalar(Scalar::Char | Scalar::UChar), Some(bytes)) = (array.element, self.string_literal(value))
        else {
            return Ok(None);
        };
        let mut bytes = bytes?;
        let length = array.length.unwrap_or(bytes.len() as u64 + 1);
        if bytes.len() as u64 > length {
            self.warn(Warning::ExcessInitializers, |_| {
                "this string is longer than the array that it initializes".into()
            });
            bytes.truncate(length as usize);
        }
        if offset < out.end {
            out.push(Entry { offset, ty, value: None }, length);
        }
        let size = bytes.len() as u64;
        let (ty, value) = (self.types.array_of(array.element, Some(size)), Some(self.constant_bytes(bytes)?));
        out.push(Entry { offset, ty, value }, size);
        Ok(Some(length))
    }

    fn fill_aggregate(&mut self, ty: Type, offset: u64, items: &[Item], out: &mut Initializer) -> Result<u64> {
        if let [Item { designators, value }] = items
            && designators.is_empty()
            && let Some(length) = self.fill_from_string(ty, offset, *value, out)?
        {
            return Ok(length);
        }
        // The first cursor is that of the braces. The others are in aggregates whose own braces were left out.
        let mut path = vec![Cursor { ty, offset, index: 0 }];
        let mut length = 0;
        for item in items {
            let repetitions = self.designate(&item.designators, &mut path)?;
            while path.len() > 1 && self.current(&path).is_none() {
                path.pop();
                self.advance(&mut path);
            }
            self.focus(self.unit.tree[item.value].at);
            let Some((ty, offset)) = self.current(&path) else {
                self.warn(Warning::ExcessInitializers, |_| "excess values in this initializer are ignored".into());
                continue;
            };
            let first_entry = out.entries.len();
            self.fill_item(ty, offset, item.value, &mut path, out)?;
            self.repeat(first_entry, &repetitions, out)?;
            length = length.max(path[0].index + 1);
            self.advance(&mut path);
        }
        Ok(length)
    }

    /// Gives an item to the current object or, as braces may be left out, to its first part that can take it.
    fn fill_item(
        &mut self,
        mut ty: Type,
        mut offset: u64,
        value: ExpressionId,
        path: &mut Vec<Cursor>,
        out: &mut Initializer,
    ) -> Result<()> {
        if !ty.is_aggregate() || matches!(self.unit.tree[value].kind, ExpressionKind::Braces(_)) {
            return self.fill(ty, offset, value, out).map(drop);
        }
        // A string is no object of its own if it fills an array.
        let is_string = matches!(self.without_parentheses(value), ExpressionKind::String(_));
        let operand = (!is_string).then(|| self.value(value)).transpose()?;
        while ty.is_aggregate() && operand.is_none_or(|operand| operand.ty != ty) {
            if self.fill_from_string(ty, offset, value, out)?.is_some() {
                return Ok(());
            }
            path.push(Cursor { ty, offset, index: 0 });
            (ty, offset) =
                self.current(path).ok_or_else(|| self.error("an empty aggregate needs braces of its own"))?;
        }
        let operand = operand.map_or_else(|| self.value(value), Ok)?;
        let value = Some(self.convert(operand, ty)?);
        out.push(Entry { offset, ty, value }, self.types.size(ty));
        Ok(())
    }

    /// Copies the entries from `first` on, which set the last element of each range, to the earlier elements.
    fn repeat(&mut self, first: usize, repetitions: &[Repetition], out: &mut Initializer) -> Result<()> {
        for &Repetition { count, stride } in repetitions {
            let end = out.entries.len();
            self.spend(count.saturating_mul((end - first) as u64))?;
            for index in first..end {
                let entry = out.entries[index];
                (1..=count).for_each(|back| out.push(Entry { offset: entry.offset - back * stride, ..entry }, 0));
            }
        }
        Ok(())
    }

    /// The type and offset of the object whose turn it is, unless the innermost aggregate is full.
    fn current(&self, path: &[Cursor]) -> Option<(Type, u64)> {
        let Cursor { ty, offset, index } = *path.last()?;
        match ty {
            Type::Array(id) => {
                // Only the whole object can grow: a flexible array member has no room.
                let (array, may_grow) = (self.types[id], path.len() == 1 && offset == 0);
                let has_room = array.length.map_or(may_grow, |length| index < length);
                has_room.then(|| (array.element, offset + index * self.types.size(array.element)))
            }
            Type::Record(id) => {
                let field = self.types[id].fields.get(index as usize)?;
                self.types.layout(field.ty.ty).map(|_| (field.ty.ty, offset + field.offset))
            }
            _ => None,
        }
    }

    fn advance(&self, path: &mut [Cursor]) {
        if let Some(cursor) = path.last_mut() {
            cursor.index = match cursor.ty {
                Type::Record(id) if self.types[id].kind == RecordKind::Union => self.types[id].fields.len() as u64,
                _ => cursor.index + 1,
            };
        }
    }

    /// Moves to the object that the designators name.
    fn designate(&mut self, designators: &[Designator], path: &mut Vec<Cursor>) -> Result<Vec<Repetition>> {
        let mut repetitions = Vec::new();
        let mut object = (path[0].ty, path[0].offset);
        if !designators.is_empty() {
            path.clear();
        }
        for designator in designators {
            let (ty, offset) = object;
            match *designator {
                Designator::Member(name) => {
                    let mut cursor = Cursor { ty, offset, index: 0 };
                    for (index, field) in self.member_path(ty, name)? {
                        path.push(Cursor { index: index as u64, ..cursor });
                        cursor = Cursor { ty: field.ty.ty, offset: cursor.offset + field.offset, index: 0 };
                    }
                }
                Designator::Elements(range) => {
                    let (first, last) = self.designated_range(range)?;
                    let Type::Array(id) = ty else {
                        return self.fail_with("an index designator needs an array, not {}", ty);
                    };
                    self.array_of(self.types[id].element, last)?;
                    path.push(Cursor { ty, offset, index: last });
                    if first < last {
                        repetitions
                            .push(Repetition { count: last - first, stride: self.types.size(self.types[id].element) });
                    }
                }
            }
            object = self.current(path).ok_or_else(|| self.error("this designator is past the end of the array"))?;
        }
        Ok(repetitions)
    }

    fn designated_range(&mut self, range: Range) -> Result<(u64, u64)> {
        let (first, last) = self.constant_range(range, "an index designator")?;
        match (u64::try_from(first), u64::try_from(last)) {
            (Ok(first), Ok(last)) if first <= last => Ok((first, last)),
            _ => self.fail("an index designator cannot be negative or an empty range"),
        }
    }
}
