//! The arithmetic types, and the rules that choose among them.

use ferrocl_ir::{self as ir, CastOp};

/// An arithmetic type. An enumeration is its underlying integer type, and `size_t` is `ULong`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Scalar {
    // In ascending order of conversion rank, an unsigned type above its signed twin.
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    /// This and the next are `Long` and `ULong` in all but the choice among overloads.
    LongLong,
    ULongLong,
    Half,
    Float,
    Double,
}

impl Scalar {
    /// The types that a vector can be made of.
    pub const ELEMENTS: [Self; 11] = [
        Self::Char,
        Self::UChar,
        Self::Short,
        Self::UShort,
        Self::Int,
        Self::UInt,
        Self::Long,
        Self::ULong,
        Self::Half,
        Self::Float,
        Self::Double,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Char => "char",
            Self::UChar => "uchar",
            Self::Short => "short",
            Self::UShort => "ushort",
            Self::Int => "int",
            Self::UInt => "uint",
            Self::Long => "long",
            Self::ULong => "ulong",
            Self::LongLong => "long long",
            Self::ULongLong => "unsigned long long",
            Self::Half => "half",
            Self::Float => "float",
            Self::Double => "double",
        }
    }

    /// The size in bytes.
    pub fn size(self) -> u32 {
        match self {
            Self::Bool | Self::Char | Self::UChar => 1,
            Self::Short | Self::UShort | Self::Half => 2,
            Self::Int | Self::UInt | Self::Float => 4,
            Self::Long | Self::ULong | Self::LongLong | Self::ULongLong | Self::Double => 8,
        }
    }

    #[inline]
    pub fn bits(self) -> u32 {
        self.size() * 8
    }

    #[inline]
    pub fn is_float(self) -> bool {
        self >= Self::Half
    }

    #[inline]
    pub fn is_integer(self) -> bool {
        !self.is_float()
    }

    /// Whether this is a signed integer type.
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long | Self::LongLong)
    }

    /// The values of an integer type other than `bool`.
    pub fn range(self) -> std::ops::Range<i128> {
        let count = 1 << self.bits();
        if self.is_signed() { -count / 2..count / 2 } else { 0..count }
    }

    /// The integer that these bits stand for.
    pub fn number(self, bits: u64) -> i128 {
        if self.is_signed() { self.ir().signed(bits).into() } else { (bits & self.ir().ones()).into() }
    }

    /// The signed integer type of the same size.
    pub fn to_signed(self) -> Self {
        [Self::Char, Self::Short, Self::Int, Self::Long][self.size().ilog2() as usize]
    }

    /// The unsigned integer type of the same size.
    pub fn to_unsigned(self) -> Self {
        [Self::UChar, Self::UShort, Self::UInt, Self::ULong][self.size().ilog2() as usize]
    }

    /// The type of OpenCL C itself that has the same values.
    #[inline]
    pub fn standard(self) -> Self {
        match self {
            Self::LongLong => Self::Long,
            Self::ULongLong => Self::ULong,
            other => other,
        }
    }

    /// The integer promotions.
    #[inline]
    pub fn promoted(self) -> Self {
        self.max(Self::Int)
    }

    /// The usual arithmetic conversions.
    #[inline]
    pub fn common(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (Self::ULong, Self::LongLong) => Self::ULongLong,
            (_, greater) => greater.promoted(),
        }
    }

    /// The IR type of a value. A `bool` is one bit, and a byte only in memory.
    pub fn ir(self) -> ir::Scalar {
        match self {
            Self::Bool => ir::Scalar::Bool,
            Self::Char | Self::UChar => ir::Scalar::I8,
            Self::Short | Self::UShort => ir::Scalar::I16,
            Self::Int | Self::UInt => ir::Scalar::I32,
            Self::Long | Self::ULong | Self::LongLong | Self::ULongLong => ir::Scalar::I64,
            Self::Half => ir::Scalar::F16,
            Self::Float => ir::Scalar::F32,
            Self::Double => ir::Scalar::F64,
        }
    }

    /// The instruction that converts to another type, unless the bits stay as they are. It does not serve to make
    /// a `bool`, or to make a float of one.
    pub fn cast_to(self, to: Self) -> Option<CastOp> {
        (self.ir() != to.ir()).then(|| match (self.is_float(), to.is_float()) {
            (true, true) => CastOp::FloatConvert,
            (true, false) if to.is_signed() => CastOp::FloatToSigned,
            (true, false) => CastOp::FloatToUnsigned,
            (false, true) if self.is_signed() => CastOp::SignedToFloat,
            (false, true) => CastOp::UnsignedToFloat,
            (false, false) if to.size() < self.size() => CastOp::Truncate,
            (false, false) if self.is_signed() => CastOp::SignExtend,
            (false, false) => CastOp::ZeroExtend,
        })
    }
}
