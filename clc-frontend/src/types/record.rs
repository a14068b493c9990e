//! Structures and unions.

use super::Qualified;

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
    pub ty: Qualified,
    pub offset: u64,
}

#[derive(Debug)]
pub struct Record {
    /// How messages refer to the type.
    pub name: String,
    pub kind: RecordKind,
    pub fields: Vec<Field>,
    /// Absent until the definition ends.
    pub layout: Option<Layout>,
}
