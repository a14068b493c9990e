//! Structures and unions.

use rustc_hash::FxHashMap;

use super::Qualified;

/// Text that a front end has interned, such as a member's name. Symbols are numbered from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);

impl Symbol {
    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    /// A dense number, for tables indexed by symbol.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub size: u64,
    pub alignment: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RecordKind {
    Struct,
    Union,
}

#[derive(Clone, Copy, Debug)]
pub struct Field {
    /// Absent for an anonymous structure or union.
    pub name: Option<Symbol>,
    pub ty: Qualified,
    pub offset: u64,
}

#[derive(Debug)]
pub struct Record {
    /// How messages refer to the type.
    pub name: String,
    pub kind: RecordKind,
    pub fields: Vec<Field>,
    /// The index of each member's field, or of the anonymous field that holds the member.
    pub by_name: FxHashMap<Symbol, usize>,
    /// Absent until the definition ends.
    pub layout: Option<Layout>,
    /// How many structures and unions lie one inside the other here, this one included.
    pub depth: u32,
    /// At any depth.
    pub has_const_member: bool,
}

const UNNAMED: &str = "(unnamed)";

impl Record {
    pub fn incomplete(kind: RecordKind, tag: Option<&str>) -> Self {
        let keyword = if kind == RecordKind::Struct { "struct" } else { "union" };
        let name = format!("{keyword} {}", tag.unwrap_or(UNNAMED));
        Self {
            name,
            kind,
            fields: Vec::new(),
            by_name: FxHashMap::default(),
            layout: None,
            depth: 1,
            has_const_member: false,
        }
    }

    /// A type without a tag goes by the name of its first typedef.
    pub fn name_after_typedef(&mut self, typedef: &str) {
        if self.name.ends_with(UNNAMED) {
            self.name = typedef.to_owned();
        }
    }
}
