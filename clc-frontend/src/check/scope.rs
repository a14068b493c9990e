//! What names stand for, scope by scope.

use ferrocl_builtins::Version;
use ferrocl_builtins::types::{Access, IMAGE_KINDS, Keyword, Qualified, RecordId, Scalar, Type, Types, VECTOR_LANES};

use super::{Checker, Result};
use crate::absent::TYPES_SINCE_2_0;
use crate::program::{Home, LocalId};
use crate::syntax::tree::Name;
use crate::token::{Symbol, Symbols};

#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    Typedef {
        ty: Qualified,
        alignment: Option<u32>,
    },
    Variable(Home, Qualified),
    /// An enumerator, or a sampler at program scope.
    Constant(Type, u64),
    Function,
    /// A literal by its number, and the variable that holds what it has captured, if anything.
    Block(usize, Option<LocalId>),
    /// `__auto_type`
    AutoType,
    /// `__label__`
    LabelKeyword,
    /// Its declaration had an error, so its uses are not reported.
    Invalid,
}

#[derive(Clone, Copy)]
pub enum Tag {
    Record(RecordId),
    Enum(Scalar),
}

struct Entry<T> {
    symbol: Symbol,
    meaning: T,
    /// The entry that this one hides.
    hidden: Option<u32>,
}

/// One name space.
pub struct Scoped<T> {
    entries: Vec<Entry<T>>,
    /// By symbol.
    visible: Vec<Option<u32>>,
    /// The first entry of the innermost scope.
    start: usize,
}

impl<T> Default for Scoped<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), visible: Vec::new(), start: 0 }
    }
}

impl<T: Copy> Scoped<T> {
    /// Opens a scope, and returns what `close` needs.
    pub fn open(&mut self) -> usize {
        std::mem::replace(&mut self.start, self.entries.len())
    }

    pub fn close(&mut self, outer: usize) {
        for entry in self.entries.drain(self.start..).rev() {
            self.visible[entry.symbol.index()] = entry.hidden;
        }
        self.start = outer;
    }

    pub fn get(&self, symbol: Symbol) -> Option<T> {
        self.find(symbol).map(|index| self.entries[index].meaning)
    }

    pub fn get_in_innermost(&self, symbol: Symbol) -> Option<T> {
        self.find(symbol).filter(|&index| index >= self.start).map(|index| self.entries[index].meaning)
    }

    pub fn set(&mut self, symbol: Symbol, meaning: T) {
        self.visible.resize(self.visible.len().max(symbol.index() + 1), None);
        let hidden = self.visible[symbol.index()].replace(self.entries.len() as u32);
        self.entries.push(Entry { symbol, meaning, hidden });
    }

    /// How many declarations are in scope. The next one has this position.
    pub fn count(&self) -> usize {
        self.entries.len()
    }

    /// The position of the name's visible declaration.
    pub fn find(&self, symbol: Symbol) -> Option<usize> {
        Some((*self.visible.get(symbol.index())?)? as usize)
    }
}

/// The built-in types that are no keywords. They are declared in a scope around the program's, so that a header
/// shared with the host may define `uint` or `float4` again. So are the keywords that stand in the place of a type and
/// that only some compilers have.
pub struct Predeclared {
    bindings: Vec<(Symbol, Binding)>,
    /// Its type belongs to a unit.
    ndrange: Option<Symbol>,
}

impl Predeclared {
    pub fn intern(symbols: &mut Symbols, version: Version) -> Self {
        let scalars = [Scalar::UChar, Scalar::UShort, Scalar::UInt, Scalar::ULong];
        let named = [
            ("size_t", Type::SIZE),
            ("uintptr_t", Type::SIZE),
            ("ptrdiff_t", Type::LONG),
            ("intptr_t", Type::LONG),
            ("cl_mem_fence_flags", Type::UINT),
            ("sampler_t", Type::Sampler),
            ("event_t", Type::Event),
            ("_Float16", Type::Scalar(Scalar::Half)),
            ("__fp16", Type::Scalar(Scalar::Half)),
        ];
        let mut types: Vec<_> = (named.into_iter())
            .chain(TYPES_SINCE_2_0.into_iter().filter(|_| version >= Version::V2_0))
            .chain(scalars.map(|scalar| (scalar.name(), Type::Scalar(scalar))))
            .chain(IMAGE_KINDS.map(|kind| (kind.name(), Type::Image(kind, Access::ReadOnly))))
            .map(|(name, ty)| (symbols.intern(name), ty))
            .collect();
        for element in Scalar::ELEMENTS {
            let vector = |lanes| (symbols.intern(format!("{}{lanes}", element.name())), Type::Vector(element, lanes));
            types.extend(VECTOR_LANES.map(vector));
        }
        let types = types.into_iter().map(|(name, ty)| (name, Binding::Typedef { ty: ty.into(), alignment: None }));
        let keywords = [("__auto_type", Binding::AutoType), ("__label__", Binding::LabelKeyword)];
        let bindings = types.chain(keywords.map(|(name, binding)| (symbols.intern(name), binding))).collect();
        Self { bindings, ndrange: (version >= Version::V2_0).then(|| symbols.intern("ndrange_t")) }
    }

    pub fn names(&self) -> impl Iterator<Item = Symbol> {
        self.bindings.iter().map(|&(name, _)| name).chain(self.ndrange)
    }

    pub(super) fn scope(&self, types: &mut Types) -> Scoped<Binding> {
        let mut names = Scoped::default();
        self.bindings.iter().for_each(|&(name, binding)| names.set(name, binding));
        if let Some(name) = self.ndrange {
            names.set(name, Binding::Typedef { ty: types.ndrange().into(), alignment: None });
        }
        names
    }
}

impl Checker<'_> {
    /// Declares a name in the innermost scope, where it may have been declared before only as the same thing.
    pub(super) fn bind(&mut self, name: Name, binding: Binding) -> Result<()> {
        let is_repeatable = match (self.names.get_in_innermost(name.symbol), binding) {
            (None | Some(Binding::Invalid), _) | (_, Binding::Invalid) => true,
            (Some(Binding::Variable(old, _)), Binding::Variable(new, _)) => old == new,
            (Some(Binding::Typedef { ty: old, alignment: old_alignment }), Binding::Typedef { ty, alignment }) => {
                (old.qualifiers, old_alignment) == (ty.qualifiers, alignment) && self.types.are_alike(old.ty, ty.ty)
            }
            (Some(old), _) => old == binding && !matches!(old, Binding::Constant(..) | Binding::Block(..)),
        };
        if !is_repeatable {
            return self.fail_at(name.at, format!("redefinition of '{}'", self.name(name.symbol)));
        }
        self.names.set(name.symbol, binding);
        if let Binding::Variable(..) = binding {
            self.note_variable(name.symbol);
        }
        Ok(())
    }
}
