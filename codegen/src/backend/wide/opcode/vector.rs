//! Integer and lane-moving instructions on vector registers. A `lane` is a size in bytes.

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
    if bytes >= 16 { avx(0x0f10) } else { avx(if bytes == 4 { 0xf30f10 } else { 0xf20f10 }).lanes(bytes).reads(bytes) }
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
    let codes = if high { [0x660f68, 0x660f69, 0x660f6a, 0x660f6d] } else { [0x660f60, 0x660f61, 0x660f62, 0x660f6c] };
    avx(by_lane(lane, codes)).lanes(lane)
}

/// This and the next take lanes of 1, 2 or 4 bytes, as a vector of indices says.
pub const fn permute(lane: u32) -> Opcode {
    if lane == 4 { avx(0x660f3836) } else { evex(0x660f388d) }.paired(lane)
}

pub const fn permute_two(lane: u32) -> Opcode {
    evex(if lane == 4 { 0x660f3876 } else { 0x660f3875 }).paired(lane)
}
