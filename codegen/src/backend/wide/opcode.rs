//! The x86-64 instructions that we use, written as the manuals write them: prefix, escape bytes and opcode.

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

/// Instructions on general registers.
pub mod general {
    use super::*;

    pub const LOAD: Opcode = legacy(0x8b);
    pub const STORE: Opcode = legacy(0x89);
    pub const STORE_BYTE: Opcode = legacy(0x88);
    pub const MOV_IMMEDIATE: Opcode = legacy(0xc7);
    pub const LEA: Opcode = legacy(0x8d);
    pub const IMUL: Opcode = legacy(0x0faf);
    pub const IMUL_IMMEDIATE: Opcode = legacy(0x69);
    pub const NEG: Opcode = legacy(0xf7).slash(3);
    pub const TEST: Opcode = legacy(0x85);
    pub const TEST_BYTE: Opcode = legacy(0x84);
    pub const TEST_IMMEDIATE: Opcode = legacy(0xf7);
    pub const SIGN_TO_RDX: Opcode = legacy(0x99);
    pub const ROL_BY_CL: Opcode = legacy(0xd3);
    pub const LZCNT: Opcode = legacy(0xf30fbd);
    pub const TZCNT: Opcode = legacy(0xf30fbc);
    pub const POPCNT: Opcode = legacy(0xf30fb8);
    pub const ANDN: Opcode = avx(0x0f38f2);
    pub const PEXT: Opcode = avx(0xf30f38f5);
    pub const RORX: Opcode = avx(0xf20f3af0);
    pub const XADD: Opcode = legacy(0x0fc1);
    pub const XCHG: Opcode = legacy(0x87);
    pub const CMPXCHG: Opcode = legacy(0x0fb1);
    pub const CALL: Opcode = legacy(0xff).slash(2);

    /// The group of instructions that share their encodings.
    #[derive(Clone, Copy)]
    pub enum Arithmetic {
        Add = 0,
        Or = 1,
        And = 4,
        Sub = 5,
        Xor = 6,
        Cmp = 7,
    }

    impl Arithmetic {
        pub const fn with_source(self) -> Opcode {
            legacy(self as u32 * 8 + 3)
        }

        pub const fn with_immediate(self, bytes: u8) -> Opcode {
            legacy(if bytes == 1 { 0x83 } else { 0x81 }).slash(self as u8)
        }
    }

    /// From 1, 2 or 4 bytes.
    pub const fn extend(bytes: u32, signed: bool) -> Opcode {
        legacy(by_lane(bytes, if signed { [0x0fbe, 0x0fbf, 0x63, 0x8b] } else { [0x0fb6, 0x0fb7, 0x8b, 0x8b] }))
            .reads(bytes)
    }

    /// The multiplications and divisions that work on rdx and rax.
    pub const fn double_width(op: BinaryOp) -> Opcode {
        legacy(0xf7).slash(match op {
            BinaryOp::UMulHigh => 4,
            BinaryOp::SMulHigh => 5,
            BinaryOp::UDiv | BinaryOp::URem => 6,
            _ => 7,
        })
    }

    /// The forms with an immediate count, and with one in any register.
    pub const fn shift(op: BinaryOp) -> (Opcode, Opcode) {
        match op {
            BinaryOp::Shl => (legacy(0xc1).slash(4), avx(0x660f38f7)),
            BinaryOp::LShr => (legacy(0xc1).slash(5), avx(0xf20f38f7)),
            _ => (legacy(0xc1).slash(7), avx(0xf30f38f7)),
        }
    }

    pub const fn set(flag: Flag) -> Opcode {
        legacy(0x0f90).plus(flag.0)
    }

    pub const fn cmov(flag: Flag) -> Opcode {
        legacy(0x0f40).plus(flag.0)
    }
}

/// Instructions on mask registers. Those with two operands have size 32, and the others 16.
pub mod mask {
    use super::*;

    pub const LOAD: Opcode = avx(0x0f90).w(true).reads(8);
    pub const STORE: Opcode = avx(0x0f91).w(true).reads(8);
    pub const FROM_GENERAL: Opcode = avx(0xf20f92).w(true);
    pub const AND: Opcode = avx(0x0f41).w(true);
    pub const ANDN: Opcode = avx(0x0f42).w(true);
    pub const NOT: Opcode = avx(0x0f44).w(true);
    pub const OR: Opcode = avx(0x0f45).w(true);
    pub const XOR: Opcode = avx(0x0f47).w(true);
    pub const SHIFT_RIGHT: Opcode = avx(0x660f3a31).w(true);
    pub const SHIFT_LEFT: Opcode = avx(0x660f3a33).w(true);

    /// This and the next two are for 8, 16, 32 or 64 lanes.
    pub const fn move_to_general(lanes: u16) -> Opcode {
        avx(by_lane(lanes as u32 / 8, [0x660f93, 0x0f93, 0xf20f93, 0xf20f93])).w(lanes == 64)
    }

    pub const fn or_test(lanes: u16) -> Opcode {
        avx(by_lane(lanes as u32 / 8, [0x660f98, 0x0f98, 0x660f98, 0x0f98])).w(lanes >= 32)
    }

    pub const fn join(lanes: u16) -> Opcode {
        avx(if lanes == 16 { 0x660f4b } else { 0x0f4b }).w(lanes == 64)
    }
}

/// Floating-point arithmetic, on a vector or on one lane as the type says.
pub mod float {
    use super::*;

    pub const ADD: u32 = 0x0f58;
    pub const MUL: u32 = 0x0f59;
    pub const SUB: u32 = 0x0f5c;
    pub const MIN: u32 = 0x0f5d;
    pub const DIV: u32 = 0x0f5e;
    pub const MAX: u32 = 0x0f5f;
    pub const SQRT: u32 = 0x0f51;
    pub const COMPARE: u32 = 0x0fc2;
    /// One lane to the other float type.
    pub const CONVERT: u32 = 0x0f5a;
    pub const HALF_TO_FLOAT: Opcode = avx(0x660f3813).fraction(2);
    pub const FLOAT_TO_HALF: Opcode = avx(0x660f3a1d).fraction(2);

    /// Predicates of `COMPARE`. Flipping `NEGATED` gives the opposite one.
    pub const EQUAL: u8 = 0;
    pub const LESS: u8 = 1;
    pub const LESS_OR_EQUAL: u8 = 2;
    pub const NEGATED: u8 = 4;
    pub const GREATER_OR_EQUAL: u8 = 13;
    pub const GREATER: u8 = 14;

    const fn shaped(opcode: Opcode, ty: Type) -> Opcode {
        let opcode = opcode.lanes(ty.scalar.bytes());
        if ty.is_vector() { opcode } else { opcode.reads(ty.bytes()) }
    }

    const fn is_double(ty: Type) -> bool {
        ty.scalar.bytes() == 8
    }

    pub const fn typed(code: u32, ty: Type) -> Opcode {
        Opcode { prefix: is_double(ty) as u8 + if ty.is_vector() { 0 } else { 2 }, ..shaped(avx(code), ty) }
    }

    pub const fn round(ty: Type) -> Opcode {
        shaped(avx(0x660f3a08), ty).plus(is_double(ty) as u8 + if ty.is_vector() { 0 } else { 2 })
    }

    pub const fn compare_to_flags(ty: Type) -> Opcode {
        shaped(avx(if is_double(ty) { 0x660f2e } else { 0x0f2e }), ty)
    }

    pub const fn from_general(ty: Type, integer: Scalar) -> Opcode {
        typed(0x0f2a, ty).lanes(0).reads(integer.bytes()).w(integer.bytes() == 8)
    }

    pub const fn move_to_general(ty: Type, integer: Scalar) -> Opcode {
        typed(0x0f2c, ty).lanes(0).w(integer.bytes() == 8)
    }

    /// Which operand of a fused multiply-add is the addend.
    #[derive(Clone, Copy)]
    pub enum Addend {
        Second = 0x00,
        Third = 0x10,
        First = 0x20,
    }

    pub const fn fma(ty: Type, addend: Addend, negate_product: bool, negate_addend: bool) -> Opcode {
        let variant = addend as u8 + 4 * negate_product as u8 + 2 * negate_addend as u8 + !ty.is_vector() as u8;
        shaped(avx(0x660f3898), ty).w(is_double(ty)).plus(variant)
    }

    /// Between vectors of 4- and 8-byte lanes.
    pub fn convert(op: CastOp, from: Scalar, to: Scalar) -> Opcode {
        let (from_single, to_single) = (from.bytes() == 4, to.bytes() == 4);
        let pick = |single, double| if to_single { single } else { double };
        let code = match op {
            CastOp::SignedToFloat => pick(0x0f5b, 0xf30fe6),
            CastOp::UnsignedToFloat => pick(0xf20f7a, 0xf30f7a),
            CastOp::FloatToSigned => pick(if from_single { 0xf30f5b } else { 0x660fe6 }, 0x660f7a),
            CastOp::FloatToUnsigned => pick(0x0f78, 0x660f78),
            _ => pick(0x660f5a, 0x0f5a),
        };
        avx(code).lanes(from.bytes()).fraction(if from_single && !to_single { 2 } else { 1 })
    }
}

/// Integer and lane-moving instructions on vector registers. A `lane` is a size in bytes.
pub mod vector {
    use super::*;

    pub const MOVE: Opcode = avx(0x0f28);
    pub const MUL_LOW_HALVES: Opcode = avx(0x660ff4).lanes(8);
    pub const MUL_SIGNED_LOW_HALVES: Opcode = avx(0x660f3828).lanes(8);
    pub const MUL_ADD_HALVES: Opcode = avx(0x660ff5);
    pub const SHUFFLE_BYTES: Opcode = avx(0x660f3800);
    pub const SHUFFLE_WORDS: Opcode = avx(0x660f70).lanes(4);
    pub const SHUFFLE_TWO: Opcode = avx(0x0fc6).lanes(4);
    pub const PERMUTE_QUADWORDS: Opcode = avx(0x660f3a00).paired(8);
    pub const PERMUTE_HALVES: Opcode = avx(0x660f3a46);
    pub const BLEND_WORDS: Opcode = avx(0x660f3a02);
    pub const INSERT_FLOAT: Opcode = avx(0x660f3a21).reads(4);

    /// Of 4, 8 or at least 16 bytes.
    pub const fn load(bytes: u32) -> Opcode {
        if bytes >= 16 {
            avx(0x0f10)
        } else {
            avx(if bytes == 4 { 0xf30f10 } else { 0xf20f10 }).lanes(bytes).reads(bytes)
        }
    }

    pub const fn store(bytes: u32) -> Opcode {
        load(bytes).plus(1)
    }

    pub const fn from_general(bytes: u32) -> Opcode {
        avx(0x660f6e).w(bytes == 8).reads(if bytes == 8 { 8 } else { 4 })
    }

    pub const fn move_to_general(bytes: u32) -> Opcode {
        from_general(bytes).plus(0x10)
    }

    /// The operations that have one form, with both operands in registers or the second in memory.
    pub fn binary(op: BinaryOp, lane: u32) -> Opcode {
        let plain = |codes| avx(by_lane(lane, codes)).lanes(lane);
        let bitwise = |code| avx(code).lanes(lane.max(4));
        let counted = |words, others| if lane == 2 { evex(words) } else { avx(others) }.paired(lane);
        match op {
            BinaryOp::Add => plain([0x660ffc, 0x660ffd, 0x660ffe, 0x660fd4]),
            BinaryOp::Sub => plain([0x660ff8, 0x660ff9, 0x660ffa, 0x660ffb]),
            BinaryOp::Mul | BinaryOp::SMin | BinaryOp::SMax | BinaryOp::UMin | BinaryOp::UMax if lane == 8 => {
                binary(op, 4).lanes(8).only_evex()
            }
            BinaryOp::Mul => plain([0, 0x660fd5, 0x660f3840, 0]),
            BinaryOp::SMulHigh => plain([0, 0x660fe5, 0, 0]),
            BinaryOp::UMulHigh => plain([0, 0x660fe4, 0, 0]),
            BinaryOp::SMin => plain([0x660f3838, 0x660fea, 0x660f3839, 0]),
            BinaryOp::SMax => plain([0x660f383c, 0x660fee, 0x660f383d, 0]),
            BinaryOp::UMin => plain([0x660fda, 0x660f383a, 0x660f383b, 0]),
            BinaryOp::UMax => plain([0x660fde, 0x660f383e, 0x660f383f, 0]),
            BinaryOp::And => bitwise(0x660fdb),
            BinaryOp::Or => bitwise(0x660feb),
            BinaryOp::Xor => bitwise(0x660fef),
            BinaryOp::Shl => counted(0x660f3812, 0x660f3847),
            BinaryOp::LShr => counted(0x660f3810, 0x660f3845),
            BinaryOp::AShr if lane == 8 => evex(0x660f3846).paired(8),
            BinaryOp::AShr => counted(0x660f3811, 0x660f3846),
            BinaryOp::Rotl => evex(0x660f3815).paired(lane),
            _ => unreachable!("{op:?} is not an instruction on integer vectors"),
        }
    }

    pub fn and_not(lane: u32) -> Opcode {
        binary(BinaryOp::And, lane).plus(4)
    }

    pub fn ternary_logic(lane: u32) -> Opcode {
        evex(0x660f3a25).lanes(lane.max(4))
    }

    pub const fn shift_immediate(op: BinaryOp, lane: u32) -> Opcode {
        let opcode = avx(by_lane(lane, [0, 0x660f71, 0x660f72, 0x660f73])).lanes(lane);
        match op {
            BinaryOp::Shl => opcode.slash(6),
            BinaryOp::LShr => opcode.slash(2),
            BinaryOp::AShr if lane < 8 => opcode.slash(4),
            BinaryOp::AShr => evex(0x660f72).lanes(lane).slash(4),
            _ => evex(0x660f72).lanes(lane).slash(1),
        }
    }

    /// Shifts 2-byte lanes by the count in a register's low bytes.
    pub const fn shift_all(op: BinaryOp) -> Opcode {
        avx(match op {
            BinaryOp::Shl => 0x660ff1,
            BinaryOp::LShr => 0x660fd1,
            _ => 0x660fe1,
        })
        .reads(16)
    }

    pub const fn leading_zeros(lane: u32) -> Opcode {
        evex(0x660f3844).paired(lane)
    }

    pub const fn popcount(lane: u32) -> Opcode {
        evex(if lane < 4 { 0x660f3854 } else { 0x660f3855 }).paired(lane)
    }

    pub const fn equal(lane: u32) -> Opcode {
        avx(by_lane(lane, [0x660f74, 0x660f75, 0x660f76, 0x660f3829]))
    }

    pub const fn greater(lane: u32) -> Opcode {
        avx(by_lane(lane, [0x660f64, 0x660f65, 0x660f66, 0x660f3837]))
    }

    pub const fn compare_to_mask(lane: u32, signed: bool) -> Opcode {
        evex(if lane < 4 { 0x660f3a3e } else { 0x660f3a1e }).paired(lane).plus(signed as u8)
    }

    /// Whether the operands' lanes have bits in common, or else whether they have none.
    pub const fn test_to_mask(lane: u32, common: bool) -> Opcode {
        evex(if common { 0x660f3826 } else { 0xf30f3826 }).paired(lane).plus((lane >= 4) as u8)
    }

    pub const fn from_mask(lane: u32) -> Opcode {
        evex(if lane < 4 { 0xf30f3828 } else { 0xf30f3838 }).paired(lane)
    }

    /// The sign of each lane or, if lanes are narrow, of each byte.
    pub const fn signs(lane: u32) -> Opcode {
        avx(by_lane(lane, [0x660fd7, 0x660fd7, 0x0f50, 0x660f50]))
    }

    pub const fn blend_by_signs(lane: u32) -> Opcode {
        avx(by_lane(lane, [0x660f3a4c, 0x660f3a4c, 0x660f3a4a, 0x660f3a4b]))
    }

    pub const fn blend_by_mask(lane: u32) -> Opcode {
        evex(if lane < 4 { 0x660f3866 } else { 0x660f3864 }).paired(lane)
    }

    pub const fn load_by_mask(lane: u32) -> Opcode {
        evex(if lane < 4 { 0xf20f6f } else { 0xf30f6f }).w(matches!(lane, 2 | 8))
    }

    pub const fn store_by_mask(lane: u32) -> Opcode {
        load_by_mask(lane).plus(0x10)
    }

    pub const fn load_by_signs(lane: u32) -> Opcode {
        avx(0x660f388c).w(lane == 8)
    }

    pub const fn store_by_signs(lane: u32) -> Opcode {
        load_by_signs(lane).plus(2)
    }

    pub const fn gather(lane: u32, index: u32) -> Opcode {
        avx(0x660f3890).paired(lane).reads(lane).plus((index == 8) as u8)
    }

    pub const fn scatter(lane: u32, index: u32) -> Opcode {
        gather(lane, index).plus(0x10)
    }

    pub const fn broadcast(lane: u32) -> Opcode {
        avx(by_lane(lane, [0x660f3878, 0x660f3879, 0x660f3858, 0x660f3859])).lanes(lane).reads(lane)
    }

    pub const fn broadcast_general(lane: u32) -> Opcode {
        evex(by_lane(lane, [0x660f387a, 0x660f387b, 0x660f387c, 0x660f387c])).lanes(lane)
    }

    /// The position of a pair of lane sizes in the rows of extensions and truncations.
    const fn resizing(narrow: u32, wide: u32) -> u8 {
        ([0, 2, 3][narrow.ilog2() as usize] + wide.ilog2() - 1) as u8
    }

    pub const fn extend(from: u32, to: u32, signed: bool) -> Opcode {
        avx(if signed { 0x660f3820 } else { 0x660f3830 }).plus(resizing(from, to)).fraction(to / from)
    }

    pub const fn truncate(from: u32, to: u32) -> Opcode {
        evex(0xf30f3830).plus(resizing(to, from)).fraction(from / to)
    }

    pub const fn extract_lane(lane: u32) -> Opcode {
        avx(by_lane(lane, [0x660f3a14, 0x660f3a15, 0x660f3a16, 0x660f3a16])).w(lane == 8).reads(lane)
    }

    pub const fn insert_lane(lane: u32) -> Opcode {
        avx(by_lane(lane, [0x660f3a20, 0x660fc4, 0x660f3a22, 0x660f3a22])).w(lane == 8).reads(lane)
    }

    /// This and the next move 16 or 32 bytes.
    pub const fn insert_chunk(bytes: u32) -> Opcode {
        avx(if bytes == 16 { 0x660f3a38 } else { 0x660f3a3a }).reads(bytes)
    }

    pub const fn extract_chunk(bytes: u32) -> Opcode {
        insert_chunk(bytes).plus(1)
    }

    pub const fn interleave(lane: u32, high: bool) -> Opcode {
        let codes =
            if high { [0x660f68, 0x660f69, 0x660f6a, 0x660f6d] } else { [0x660f60, 0x660f61, 0x660f62, 0x660f6c] };
        avx(by_lane(lane, codes)).lanes(lane)
    }

    /// This and the next take lanes of 1, 2 or 4 bytes, as a vector of indices says.
    pub const fn permute(lane: u32) -> Opcode {
        if lane == 4 { avx(0x660f3836) } else { evex(0x660f388d) }.paired(lane)
    }

    pub const fn permute_two(lane: u32) -> Opcode {
        evex(if lane == 4 { 0x660f3876 } else { 0x660f3875 }).paired(lane)
    }
}
