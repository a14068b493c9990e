//! The instruction set. Each comment lists the operands in order.

use serde::{Deserialize, Serialize};

use crate::{FunctionId, GlobalId, Slot, Space};

/// What a value is. No operation traps, and no memory access but an atomic one needs alignment.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// A block's parameter.
    Param,
    /// These bits in every lane. Constants belong to no block, and may be used anywhere in their function.
    Const(u64),
    /// A constant whose bits do not matter. The interpreter takes zero.
    Undef,

    /// `(x)`
    Unary(UnaryOp),
    /// `(x, y)`, both of the result's type.
    Binary(BinaryOp),
    /// `(x, y, z)`: `x * y + z`, rounded once.
    Fma,
    /// `(x, y, z)`: `Fma` on a host that has it, and a product and a sum on one that does not.
    MulAdd,
    /// `(x, y)`: a `Bool` for each lane.
    Compare(Condition),
    /// `(condition, if_true, if_false)`. The condition has one lane, or as many as the result.
    Select,
    /// `(x)`
    Cast(CastOp),
    /// `(pointer, bytes: I64)`, wrapping. The result has the pointer's origin.
    PtrAdd,
    /// `(pointer, index: I32)`: the pointer plus `scale` (1, 2, 4 or 8) times the sign-extended index.
    /// It promises that the index does not wrap between neighbouring work-items that access memory through it.
    Element {
        scale: u8,
    },

    /// `(x)`: the scalar in every lane.
    Splat,
    /// `(lanes…)`: a vector of these scalars.
    Build,
    /// `(vector)`: one lane.
    Extract(u16),
    /// `(vector, x)`: the vector with one lane replaced.
    Insert(u16),
    /// `(x, y)`, both of one vector type: the listed lanes of their concatenation, two or more.
    Shuffle(Box<[u16]>),
    /// `(indices, x)` or `(indices, x, y)`, all of one type with `I32` lanes: for each index, that lane of the others'
    /// concatenation, modulo its length. Only code generation makes this, for whole registers of the wide back end.
    Permute,
    /// `(mask)`: whether any lane is set.
    Any,
    /// `(mask)`: whether every lane is set.
    All,
    /// `(mask)` of at most 64 lanes: an `I64` with bit `i` taken from lane `i`.
    MaskBits,

    /// The `Ptr(Private)` to one of this function's slots.
    SlotAddress(Slot),
    /// A pointer to a global, in the global's space.
    GlobalAddress(GlobalId),
    /// `(pointer)`, a generic one: whether it points into this space, which is `Private` or `Local`.
    PointsInto(Space),
    /// `(pointer)`
    Load {
        volatile: bool,
    },
    /// `(pointer, x)`
    Store {
        volatile: bool,
    },
    /// `(pointer, mask)`: consecutive lanes. An inactive lane touches no memory, and its result does not matter.
    MaskedLoad,
    /// `(pointer, x, mask)`
    MaskedStore,
    /// `(pointer, indices, mask)`: each active lane loads from the pointer plus `scale` (1, 2, 4 or 8) times its
    /// index, which is a sign-extended `I32` or an `I64`.
    Gather {
        scale: u8,
    },
    /// `(pointer, indices, x, mask)`: addresses as for `Gather`, stored in ascending order of lanes.
    Scatter {
        scale: u8,
    },
    /// `(destination, source)`, which are equal or do not overlap.
    Copy {
        bytes: u64,
    },
    /// `(destination)`
    Zero {
        bytes: u64,
    },
    /// `(pointer, x)`, an `I32` or `I64`: the old value.
    Atomic(AtomicOp, Order),
    /// `(pointer, expected, new)`: the old value. Sequentially consistent.
    CompareExchange,
    /// Orders this work-item's memory accesses, as other work-groups see them.
    Fence,

    /// Waits until each work-item of the group has reached a barrier or returned. Orders all memory within the group.
    Barrier,
    /// Lets the group's other work-items run for a while, so memory may have changed afterwards. No front end makes it.
    Yield,
    SubGroup(SubGroupOp),
    /// An `I64` fact of the launch, in dimension 0, 1 or 2. Unused dimensions have size 1 and id 0.
    WorkItem(Query, u8),
    /// `(arguments…)`. Where a function of scalars is given vectors, all of one length and perhaps beside scalars,
    /// it is applied to each lane, and the result is a vector.
    Call(FunctionId),
    /// `(arguments…)`: a service of the runtime.
    Host(HostCall),
    /// `(address, arguments…)`: native code with the C convention. It takes at most six scalar integers or pointers,
    /// and returns at most one. Only code generation makes this.
    CallAddress,
    /// `(active: Bool)`: the rest of this block has its effects only for work-items where this is true.
    /// It exists only between the vectoriser's steps.
    Activate,
}

/// Operations on one operand of the result's type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum UnaryOp {
    /// Leading zeros; the width for zero.
    Clz,
    /// Trailing zeros; the width for zero.
    Ctz,
    Popcount,
    /// Flips the sign bit, also of a NaN.
    FNeg,
    /// Clears the sign bit, also of a NaN.
    FAbs,
    Sqrt,
    Floor,
    Ceil,
    Trunc,
    /// Rounds to the nearest integer, ties to even.
    Rint,
}

/// Integer operations wrap. Floating-point ones round to nearest even and keep subnormals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    SMulHigh,
    UMulHigh,
    /// Division by zero divides by one, as does the minimum divided by -1. The same goes for the next three.
    SDiv,
    UDiv,
    SRem,
    URem,
    /// This and the next two also take `Bool`.
    And,
    Or,
    Xor,
    /// The count is taken modulo the width, here and in the next three.
    Shl,
    LShr,
    AShr,
    Rotl,
    SMin,
    SMax,
    UMin,
    UMax,
    FAdd,
    FSub,
    FMul,
    FDiv,
}

impl BinaryOp {
    pub const fn is_commutative(self) -> bool {
        use BinaryOp::*;
        matches!(self, Add | Mul | SMulHigh | UMulHigh | And | Or | Xor | SMin | SMax | UMin | UMax | FAdd | FMul)
    }

    pub const fn is_float(self) -> bool {
        matches!(self, Self::FAdd | Self::FSub | Self::FMul | Self::FDiv)
    }
}

/// Comparisons of integers, pointers or floats; "greater" swaps the operands. Only `FNe` is true of a NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Condition {
    Eq,
    Ne,
    SLt,
    SLe,
    ULt,
    ULe,
    FEq,
    FNe,
    FLt,
    FLe,
}

/// Conversions. All but `Bitcast` keep the number of lanes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CastOp {
    /// To a narrower integer, which is never `Bool`.
    Truncate,
    /// From a narrower integer or `Bool`.
    ZeroExtend,
    /// From a narrower integer or `Bool`.
    SignExtend,
    /// Between float types, rounding to nearest even.
    FloatConvert,
    /// Rounds to nearest even.
    SignedToFloat,
    UnsignedToFloat,
    /// Rounds toward zero and saturates. A NaN gives zero.
    FloatToSigned,
    FloatToUnsigned,
    /// The same little-endian bytes as another type of equal size, pointers included and `Bool` excluded.
    Bitcast,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AtomicOp {
    Add,
    Sub,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    Exchange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Order {
    /// Others may see it after the work-item's later accesses to other addresses. One that changes nothing may be only
    /// a load.
    Relaxed,
    /// Sequentially consistent.
    Total,
}

impl AtomicOp {
    /// How the new value follows from the old one and the operand. An exchange just takes the operand.
    pub const fn update(self) -> Option<BinaryOp> {
        Some(match self {
            Self::Add => BinaryOp::Add,
            Self::Sub => BinaryOp::Sub,
            Self::And => BinaryOp::And,
            Self::Or => BinaryOp::Or,
            Self::Xor => BinaryOp::Xor,
            Self::SMin => BinaryOp::SMin,
            Self::SMax => BinaryOp::SMax,
            Self::UMin => BinaryOp::UMin,
            Self::UMax => BinaryOp::UMax,
            Self::Exchange => return None,
        })
    }
}

/// What a work-item can ask about its launch. `WorkDim` and those about sub-groups take dimension 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Query {
    WorkDim,
    GlobalId,
    LocalId,
    GroupId,
    GlobalSize,
    /// That of this work-group, which is less than was enqueued if the range ends within it.
    LocalSize,
    NumGroups,
    GlobalOffset,
    EnqueuedLocalSize,
    SubGroupId,
    /// The work-item's lane.
    SubGroupLocalId,
    /// The number of lanes. The last sub-group of a work-group may have fewer work-items.
    MaxSubGroupSize,
}

impl Query {
    pub const fn is_about_sub_groups(self) -> bool {
        matches!(self, Self::SubGroupId | Self::SubGroupLocalId | Self::MaxSubGroupSize)
    }
}

/// Services of the runtime. Each takes at most three scalar integers or pointers and returns an integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum HostCall {
    /// `(format, packed arguments, their size: I64)`: an `I32` status. See [`printf`](crate::printf).
    Printf,
    /// `()`: an `I64` count of nanoseconds that never goes back.
    Clock,
    /// `(request: I64, two operands of 64 bits)`: an `I64`. See [`enqueue`](crate::enqueue).
    Enqueue,
}

impl Op {
    /// Whether this belongs to no block.
    pub const fn is_constant(&self) -> bool {
        matches!(self, Self::Const(_) | Self::Undef)
    }

    /// Whether each lane of the result depends only on the same lane of the operands, given equal lane counts.
    pub const fn is_lanewise(&self) -> bool {
        use Op::*;
        matches!(self, Unary(_) | Binary(_) | Fma | MulAdd | Compare(_) | Select | Cast(_) | PtrAdd | Element { .. })
    }

    /// Whether this reads memory and does nothing else.
    pub const fn is_plain_read(&self) -> bool {
        matches!(self, Self::Load { volatile: false } | Self::MaskedLoad | Self::Gather { .. })
    }

    /// Whether this must run, in order, even if its result is unused.
    pub const fn has_effect(&self) -> bool {
        use Op::*;
        matches!(
            self,
            Load { volatile: true }
                | Store { .. }
                | MaskedStore
                | Scatter { .. }
                | Copy { .. }
                | Zero { .. }
                | Atomic(..)
                | CompareExchange
                | Fence
                | Barrier
                | Yield
                | SubGroup(_)
                | Call(_)
                | Host(_)
                | CallAddress
                | Activate
        )
    }

    /// Whether this is an instruction that may be computed anywhere its operands are known.
    pub const fn is_pure(&self) -> bool {
        !(self.has_effect() || self.is_plain_read() || matches!(self, Self::Param))
    }
}

/// Operands and results are scalars. Floats are combined in the order given here, so their bits are defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum SubGroupOp {
    /// Orders all memory among the active lanes.
    Barrier,
    /// `(condition)`: an `I64` with a bit set for each active lane in which it holds.
    Ballot,
    /// `(x, lane: I32)`: `x` in that lane, modulo the size, or zero if the lane is not active.
    Shuffle,
    /// `(x)`: what `Clustered` gives in the first lane when the cluster is the whole sub-group.
    Reduce(Combiner),
    /// `(x, cluster size: I32)`: for each power of two below the size, in descending order, each lane combines its
    /// value with that of the lane whose number differs in that bit. Inactive lanes start neutral. The size is
    /// that of the first active lane.
    Clustered(Combiner),
    /// `(x)`: for each power of two in ascending order, each lane combines its value with that of the lane so far
    /// before it. Inactive lanes, and those before the first, are neutral.
    InclusiveScan(Combiner),
    /// `(x)`: the inclusive scan of the lane before.
    ExclusiveScan(Combiner),
}

/// An operation by which many values become one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Combiner {
    Add,
    Mul,
    And,
    Or,
    Xor,
    SMin,
    SMax,
    UMin,
    UMax,
    FAdd,
    FMul,
    /// This and the next pass over a NaN.
    FMin,
    FMax,
}
