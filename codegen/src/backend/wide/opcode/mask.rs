//! Instructions on mask registers. Those with two operands have size 32, and the others 16.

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
