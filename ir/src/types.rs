//! Value types: a scalar in any number of lanes.

use serde::{Deserialize, Serialize};

/// The address space of a pointer. All spaces share the host's 64-bit addresses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Space {
    Private,
    Global,
    Constant,
    Local,
    /// Any of `Private`, `Global` and `Local`. A `Bitcast` converts to and from them.
    Generic,
}

impl Space {
    /// Whether a pointer into the other space can be one into this.
    pub fn includes(self, other: Self) -> bool {
        self == other || self == Self::Generic && other != Self::Constant
    }
}

/// The type of one lane. Integers have no sign: operations do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scalar {
    /// The type of an instruction without a result.
    Void,
    /// One bit, which is never kept in memory. A vector of them is a mask.
    Bool,
    I8,
    I16,
    I32,
    I64,
    F16,
    F32,
    F64,
    Ptr(Space),
}

impl Scalar {
    pub const fn bits(self) -> u32 {
        match self {
            Self::Void => 0,
            Self::Bool => 1,
            Self::I8 => 8,
            Self::I16 | Self::F16 => 16,
            Self::I32 | Self::F32 => 32,
            Self::I64 | Self::F64 | Self::Ptr(_) => 64,
        }
    }

    pub const fn bytes(self) -> u32 {
        self.bits() / 8
    }

    pub const fn is_int(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64)
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64)
    }

    pub const fn is_pointer(self) -> bool {
        matches!(self, Self::Ptr(_))
    }

    /// The integer type of this many bits.
    pub const fn int(bits: u32) -> Option<Self> {
        match bits {
            8 => Some(Self::I8),
            16 => Some(Self::I16),
            32 => Some(Self::I32),
            64 => Some(Self::I64),
            _ => None,
        }
    }

    /// A lane with every bit set. Lanes are held zero-extended in a `u64`.
    pub const fn ones(self) -> u64 {
        match self.bits() {
            0 => 0,
            bits => u64::MAX >> (64 - bits),
        }
    }

    /// Reads a lane as a signed number.
    pub const fn signed(self, lane: u64) -> i64 {
        let unused = 64 - self.bits();
        (lane << unused) as i64 >> unused
    }
}

/// The type of a value. In memory its lanes are consecutive, so a 3-lane access touches three lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Type {
    pub scalar: Scalar,
    pub lanes: u16,
}

impl Type {
    pub const VOID: Self = Self::new(Scalar::Void, 1);
    pub const BOOL: Self = Self::new(Scalar::Bool, 1);
    pub const I8: Self = Self::new(Scalar::I8, 1);
    pub const I16: Self = Self::new(Scalar::I16, 1);
    pub const I32: Self = Self::new(Scalar::I32, 1);
    pub const I64: Self = Self::new(Scalar::I64, 1);
    pub const F16: Self = Self::new(Scalar::F16, 1);
    pub const F32: Self = Self::new(Scalar::F32, 1);
    pub const F64: Self = Self::new(Scalar::F64, 1);

    pub const fn new(scalar: Scalar, lanes: u16) -> Self {
        Self { scalar, lanes }
    }

    pub const fn pointer(space: Space) -> Self {
        Self::new(Scalar::Ptr(space), 1)
    }

    pub const fn with_scalar(self, scalar: Scalar) -> Self {
        Self::new(scalar, self.lanes)
    }

    pub const fn with_lanes(self, lanes: u16) -> Self {
        Self::new(self.scalar, lanes)
    }

    /// The type of one lane.
    pub const fn lane(self) -> Self {
        self.with_lanes(1)
    }

    pub const fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub const fn bytes(self) -> u32 {
        self.scalar.bytes() * self.lanes as u32
    }

    /// The address space, if this is a pointer.
    pub const fn space(self) -> Option<Space> {
        match self.scalar {
            Scalar::Ptr(space) => Some(space),
            _ => None,
        }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Self::new(scalar, 1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum ImageKind {
    Image1d,
    Image1dBuffer,
    Image1dArray,
    Image2d,
    Image2dArray,
    Image3d,
    Image2dDepth,
    Image2dArrayDepth,
}

impl ImageKind {
    /// Whether a texel is one `float`, and not a color.
    pub const fn is_depth(self) -> bool {
        matches!(self, Self::Image2dDepth | Self::Image2dArrayDepth)
    }

    /// The kind that has the same shape, and holds colors.
    pub const fn of_colors(self) -> Self {
        match self {
            Self::Image2dDepth => Self::Image2d,
            Self::Image2dArrayDepth => Self::Image2dArray,
            other => other,
        }
    }

    /// The kind that has the same shape and holds depths, if there is one.
    pub const fn of_depths(self) -> Option<Self> {
        match self.of_colors() {
            Self::Image2d => Some(Self::Image2dDepth),
            Self::Image2dArray => Some(Self::Image2dArrayDepth),
            _ => None,
        }
    }
}
