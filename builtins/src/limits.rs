//! The bounds on one translation unit. Together they bound the time and the memory that it takes.
//!
//! `docs/limits.md` lists them. A binary is rebuilt from its source, so no later release may lower one.

use std::fmt;

#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub value: usize,
    of: &'static str,
    /// The most memory that the stage which counts them takes for each.
    bytes_each: usize,
}

impl Limit {
    pub const SOURCE_SIZE: Self = Self::new(64 << 20, "bytes of source, headers included").taking(2);
    pub const INCLUDE_DEPTH: Self = Self::new(200, "nested includes");
    pub const INCLUSIONS: Self = Self::new(100_000, "included files");
    pub const NAME_LENGTH: Self = Self::new(4096, "bytes in a name");
    pub const MACRO_NESTING: Self = Self::new(256, "levels of nesting in macro arguments or in a condition");
    pub const EXPANSION: Self = Self::new(1 << 25, "steps of macro expansion");
    pub const TOKENS: Self = Self::new(6 << 20, "tokens").taking(48);
    pub const PREPROCESSED_SIZE: Self = Self::new(64 << 20, "bytes after preprocessing").taking(2);
    pub const NESTING: Self = Self::new(1024, "levels of nesting");
    pub const DERIVATIONS: Self = Self::new(256, "pointer and array levels in a type");
    pub const OVERLOADS: Self = Self::new(1024, "overloads of a function");
    pub const ALIGNMENT: Self = Self::new(4096, "bytes of alignment");
    pub const OBJECT_SIZE: Self = Self::new(1 << 40, "bytes in an object");
    pub const CONSTANT_DATA: Self = Self::new(64 << 20, "bytes of constant data").taking(2);
    pub const OPERATIONS: Self = Self::new(6 << 20, "operations").taking(64);
    pub const INSTRUCTIONS: Self = Self::new(4 << 20, "instructions").taking(160);

    const fn new(value: usize, of: &'static str) -> Self {
        Self { value, of, bytes_each: 0 }
    }

    const fn taking(self, bytes_each: usize) -> Self {
        Self { bytes_each, ..self }
    }

    /// The memory that an amount within the limit takes.
    #[inline]
    pub const fn bytes_for(self, amount: usize) -> usize {
        amount * self.bytes_each
    }

    #[inline]
    pub fn allows(self, amount: impl TryInto<usize>) -> bool {
        amount.try_into().is_ok_and(|amount| amount <= self.value)
    }
}

impl fmt::Display for Limit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "the program exceeds the limit of {} {}", self.value, self.of)
    }
}
