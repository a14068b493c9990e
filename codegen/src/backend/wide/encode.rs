//! The bytes of one instruction whose registers are known, in the legacy, VEX or EVEX scheme.

use super::opcode::{Opcode, Scheme};

#[derive(Clone, Copy)]
pub enum Rm {
    /// The instruction has no ModRM byte.
    Absent,
    Register(u8),
    /// A base register, and perhaps a general or vector register with the logarithm of its scale.
    Memory {
        base: u8,
        index: Option<(u8, u8)>,
        displacement: i32,
    },
    /// Relative to the instruction's end. The displacement is left zero, just before the immediate.
    Relative,
}

/// What an instruction has besides its opcode and registers.
#[derive(Clone, Copy, Default)]
pub struct Modifiers {
    pub immediate: i32,
    pub immediate_bytes: u8,
    pub zeroing: bool,
    pub broadcast: bool,
    pub locked: bool,
}

pub struct Encoding {
    pub opcode: Opcode,
    /// The bytes in a general operand, or in the longest vector.
    pub size: u32,
    pub reg: u8,
    pub vvvv: u8,
    pub rm: Rm,
    /// Zero for none.
    pub mask: u8,
    pub modifiers: Modifiers,
}

impl Encoding {
    pub fn new(opcode: Opcode, size: u32, reg: u8, rm: Rm) -> Self {
        Self { opcode, size, reg, vvvv: 0, rm, mask: 0, modifiers: Modifiers::default() }
    }

    pub fn write(&self, code: &mut Vec<u8>) {
        let Self { opcode, size, reg, vvvv, mask, modifiers, .. } = *self;
        let bit = |register: u8, position: u8| register >> position & 1;
        let (base, index) = match self.rm {
            Rm::Register(register) => (register, 0),
            Rm::Memory { base, index, .. } => (base, index.map_or(0, |(index, _)| index)),
            Rm::Absent | Rm::Relative => (0, 0),
        };
        let rxb = bit(reg, 3) << 2 | (bit(index, 3) | bit(base, 4)) << 1 | bit(base, 3);
        let length = (size / 32) as u8;
        let needs_evex = size == 64 || (reg | vvvv | base | index) >= 16 || mask != 0 || modifiers.broadcast;
        let mut displacement_unit = 1;
        match opcode.scheme {
            Scheme::Legacy => self.write_legacy_prefixes(rxb, code),
            Scheme::Avx if !needs_evex => {
                let last = (!vvvv & 15) << 3 | length << 2 | opcode.prefix;
                if opcode.map == 1 && !opcode.w && rxb & 3 == 0 {
                    code.extend([0xc5, (!rxb & 4) << 5 | last]);
                } else {
                    code.extend([0xc4, !rxb << 5 | opcode.map, u8::from(opcode.w) << 7 | last]);
                }
            }
            Scheme::Avx | Scheme::Evex => {
                let (w, high_vvvv) = (u8::from(opcode.w || opcode.lane == 8), bit(vvvv | index, 4));
                let (zeroing, broadcast) = (u8::from(modifiers.zeroing), u8::from(modifiers.broadcast));
                code.extend([
                    0x62,
                    !rxb << 5 | (bit(reg, 4) ^ 1) << 4 | opcode.map,
                    w << 7 | (!vvvv & 15) << 3 | 4 | opcode.prefix,
                    zeroing << 7 | length << 5 | broadcast << 4 | (high_vvvv ^ 1) << 3 | mask,
                ]);
                displacement_unit = if modifiers.broadcast { opcode.lane.into() } else { opcode.memory_bytes(size) };
            }
        }
        code.push(opcode.byte);
        self.write_operands(displacement_unit as i32, code);
        code.extend(&modifiers.immediate.to_le_bytes()[..modifiers.immediate_bytes.into()]);
    }

    fn write_legacy_prefixes(&self, rxb: u8, code: &mut Vec<u8>) {
        code.extend(self.modifiers.locked.then_some(0xf0));
        code.extend((self.size == 2).then_some(0x66));
        code.extend([None, Some(0x66), Some(0xf3), Some(0xf2)][usize::from(self.opcode.prefix)]);
        // Without REX, byte registers 4 to 7 are ah, ch, dh and bh.
        let has_bytes = self.opcode.memory_bytes(self.size) == 1;
        let rex = u8::from(self.size == 8) << 3 | rxb;
        code.extend((rex != 0 || has_bytes).then_some(0x40 | rex));
        code.extend([&[][..], &[0x0f], &[0x0f, 0x38], &[0x0f, 0x3a]][usize::from(self.opcode.map)]);
    }

    /// ModRM, SIB and the displacement, which EVEX counts in units of the memory operand's size if it is short.
    fn write_operands(&self, unit: i32, code: &mut Vec<u8>) {
        const HAS_SIB: u8 = 4;
        const NO_INDEX: u8 = 4;
        const NO_BASE: u8 = 5;
        let fields = |top: u8, middle: u8, low: u8| top << 6 | (middle & 7) << 3 | low & 7;
        match self.rm {
            Rm::Absent => {}
            Rm::Register(register) => code.push(fields(3, self.reg, register)),
            Rm::Relative => code.extend([fields(0, self.reg, NO_BASE), 0, 0, 0, 0]),
            Rm::Memory { base, index, displacement } => {
                let short = i8::try_from(displacement / unit).ok().filter(|_| displacement % unit == 0);
                let (mode, displacement, bytes) = match short {
                    Some(0) if base & 7 != NO_BASE => (0, 0, 0),
                    Some(short) => (1, short.into(), 1),
                    None => (2, displacement, 4),
                };
                if index.is_some() || base & 7 == HAS_SIB {
                    let (index, scale) = index.unwrap_or((NO_INDEX, 0));
                    code.extend([fields(mode, self.reg, HAS_SIB), fields(scale, index, base)]);
                } else {
                    code.push(fields(mode, self.reg, base));
                }
                code.extend(&displacement.to_le_bytes()[..bytes]);
            }
        }
    }
}
