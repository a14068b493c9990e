//! The x86-64 instructions that we use, written as the manuals write them: prefix, escape bytes and opcode.

pub mod float;
pub mod general;
pub mod mask;
pub mod vector;

use ferrocl_ir::{BinaryOp, CastOp, Scalar, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    Legacy,
    /// VEX where the operands allow, and else EVEX.
    Avx,
    Evex,
}

/// How much memory the r/m operand covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extent {
    /// The instruction's size divided by this.
    Fraction(u8),
    Bytes(u8),
}

#[derive(Clone, Copy, Debug)]
pub struct Opcode {
    pub scheme: Scheme,
    /// None, 66, F3 or F2, numbered as in VEX.
    pub prefix: u8,
    /// None, 0F, 0F38 or 0F3A, numbered as in VEX.
    pub map: u8,
    pub byte: u8,
    /// What stands in the reg field if no register does.
    pub extension: u8,
    pub w: bool,
    /// The bytes that one bit of a mask governs, or zero. Under EVEX 8 sets W, and 4 and 8 allow a broadcast.
    pub lane: u8,
    pub extent: Extent,
}

const fn opcode(scheme: Scheme, code: u32) -> Opcode {
    let (map, prefix) = match (code >> 8 & 0xffff, code >> 8 & 0xff) {
        (0x0f38, _) => (2, code >> 24),
        (0x0f3a, _) => (3, code >> 24),
        (_, 0x0f) => (1, code >> 16),
        _ => (0, code >> 8),
    };
    let prefix = match prefix {
        0x66 => 1,
        0xf3 => 2,
        0xf2 => 3,
        _ => 0,
    };
    Opcode { scheme, prefix, map, byte: code as u8, extension: 0, w: false, lane: 0, extent: Extent::Fraction(1) }
}

const fn legacy(code: u32) -> Opcode {
    opcode(Scheme::Legacy, code)
}

const fn avx(code: u32) -> Opcode {
    opcode(Scheme::Avx, code)
}

const fn evex(code: u32) -> Opcode {
    opcode(Scheme::Evex, code)
}

impl Opcode {
    const fn slash(self, extension: u8) -> Self {
        Self { extension, ..self }
    }

    pub const fn w(self, w: bool) -> Self {
        Self { w, ..self }
    }

    const fn lanes(self, bytes: u32) -> Self {
        Self { lane: bytes as u8, ..self }
    }

    /// One of a pair for 1- and 2-byte lanes, or for 4- and 8-byte ones, that W tells apart.
    const fn paired(self, bytes: u32) -> Self {
        self.lanes(bytes).w(matches!(bytes, 2 | 8))
    }

    const fn reads(self, bytes: u32) -> Self {
        Self { extent: Extent::Bytes(bytes as u8), ..self }
    }

    const fn fraction(self, divisor: u32) -> Self {
        Self { extent: Extent::Fraction(divisor as u8), ..self }
    }

    pub const fn only_evex(self) -> Self {
        Self { scheme: Scheme::Evex, ..self }
    }

    const fn plus(self, offset: u8) -> Self {
        Self { byte: self.byte + offset, ..self }
    }

    pub const fn memory_bytes(self, size: u32) -> u32 {
        match self.extent {
            Extent::Fraction(divisor) => size / divisor as u32,
            Extent::Bytes(bytes) => bytes as u32,
        }
    }

    pub const fn can_broadcast(self) -> bool {
        self.lane >= 4 && matches!(self.extent, Extent::Fraction(_))
    }
}

/// The entry for lanes of 1, 2, 4 or 8 bytes.
const fn by_lane(bytes: u32, codes: [u32; 4]) -> u32 {
    codes[bytes.ilog2() as usize]
}

/// A condition on the flags, numbered as in `jcc`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flag(pub u8);

impl Flag {
    pub const BELOW: Self = Self(2);
    pub const ABOVE_OR_EQUAL: Self = Self(3);
    pub const EQUAL: Self = Self(4);
    pub const NOT_EQUAL: Self = Self(5);
    pub const BELOW_OR_EQUAL: Self = Self(6);
    pub const ABOVE: Self = Self(7);
    pub const UNORDERED: Self = Self(10);
    pub const LESS: Self = Self(12);
    pub const GREATER_OR_EQUAL: Self = Self(13);
    pub const LESS_OR_EQUAL: Self = Self(14);
    pub const GREATER: Self = Self(15);

    pub const fn opposite(self) -> Self {
        Self(self.0 ^ 1)
    }
}
