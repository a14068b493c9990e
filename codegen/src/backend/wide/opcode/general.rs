//! Instructions on general registers.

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

    pub const fn with_destination(self) -> Opcode {
        legacy(self as u32 * 8 + 1)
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
