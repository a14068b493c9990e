//! A function's blocks of source, its variables and their types, as a debugger shows them.

use serde::{Deserialize, Serialize};

use crate::{Runs, Value};

/// Scope 0 is the function's own.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Scopes {
    /// The scope around each, which comes before it. The function's has itself.
    pub parents: Vec<u32>,
    pub of_instructions: Runs<u32>,
    pub variables: Vec<Variable>,
    /// Types refer to each other by index.
    pub types: Vec<SourceType>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: Box<str>,
    pub ty: u32,
    pub scope: u32,
    pub is_parameter: bool,
    /// An instruction in the entry block that nothing uses, whose first operand is the variable's address.
    pub marker: Value,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum SourceType {
    Void,
    Number {
        name: Box<str>,
        bytes: u64,
        encoding: Encoding,
    },
    Pointer(u32),
    Array {
        element: u32,
        length: u64,
    },
    /// A vector is one too, with its components as members.
    Record {
        name: Box<str>,
        bytes: u64,
        members: Vec<Member>,
    },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Encoding {
    Bool,
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Member {
    pub name: Option<Box<str>>,
    pub ty: u32,
    pub offset: u64,
}
