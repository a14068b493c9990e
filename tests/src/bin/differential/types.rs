//! The arithmetic types of OpenCL C.

use std::fmt::{self, Display, Formatter};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Type {
    pub kind: Kind,
    pub bits: usize,
    pub lanes: usize,
}

impl Type {
    pub const INT: Self = Self::scalar(Kind::Signed, 32);
    pub const UINT: Self = Self::scalar(Kind::Unsigned, 32);
    pub const ULONG: Self = Self::scalar(Kind::Unsigned, 64);
    pub const FLOAT: Self = Self::scalar(Kind::Float, 32);
    pub const DOUBLE: Self = Self::scalar(Kind::Float, 64);

    pub const fn scalar(kind: Kind, bits: usize) -> Self {
        Self { kind, bits, lanes: 1 }
    }

    pub fn with_lanes(self, lanes: usize) -> Self {
        Self { lanes, ..self }
    }

    pub fn with_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    pub fn lane(self) -> Self {
        self.with_lanes(1)
    }

    pub fn is_float(self) -> bool {
        self.kind == Kind::Float
    }

    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    /// Three lanes take the room of four.
    pub fn bytes(self) -> usize {
        self.bits / 8 * self.lanes.next_power_of_two()
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let names = if self.is_float() { ["", "half", "float", "double"] } else { ["char", "short", "int", "long"] };
        let sign = if self.kind == Kind::Unsigned { "u" } else { "" };
        let lanes = if self.is_vector() { self.lanes.to_string() } else { String::new() };
        write!(f, "{sign}{}{lanes}", names[self.bits.ilog2() as usize - 3])
    }
}
