//! Writes a program whose registers are allocated: frame, blocks, and then the constants.
//!
//! From the stack pointer upward, a frame holds spills, slots, padding, saved registers and the frame pointer.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Function, Slot, Span};
use regalloc2::{Allocation, Block, Edit, InstOrEdit, Output};

use super::encode::{Encoding, Modifiers, Rm};
use super::layout::Layout;
use super::opcode::general::Arithmetic;
use super::opcode::{Flag, Opcode, general, mask, vector};
use super::program::{Base, CALLEE_SAVED, GENERAL, Inst, Kind, Program, RAX, RBP, RSP, Role, VECTOR, general_register};
use crate::backend::Code;

pub const STACK_ALIGNMENT: u32 = 64;
const PAGE_BYTES: usize = 4096;
const LOOP_ALIGNMENT: usize = 32;
const VZEROUPPER: [u8; 3] = [0xc5, 0xf8, 0x77];
const MFENCE: [u8; 3] = [0x0f, 0xae, 0xf0];
const PUSH: u8 = 0x50;
const POP: u8 = 0x58;
const RET: u8 = 0xc3;
const BREAKPOINT: u8 = 0xcc;
/// One instruction of each length that does nothing.
const NOPS: [&[u8]; 8] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0],
    &[0x0f, 0x1f, 0x40, 0],
    &[0x0f, 0x1f, 0x44, 0, 0],
    &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
    &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
    &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
];

/// The code has lines if it is given the function that it is `located_in`.
pub fn emit(program: &Program, allocation: &Output, located_in: Option<&Function>) -> Code {
    let mut locals = allocation.num_spillslots * Program::SPILL_UNIT;
    let mut slots = SecondaryMap::new();
    for (slot, data) in &program.slots {
        locals = locals.next_multiple_of(data.align.max(1) as usize);
        slots[slot] = locals as i32;
        locals += data.bytes as usize;
    }
    let moved_to = allocation.edits.iter().map(|(_, Edit::Move { to, .. })| to);
    let used: Vec<_> = allocation.allocs.iter().chain(moved_to).filter_map(|place| place.as_reg()).collect();
    let saved = CALLEE_SAVED.into_iter().filter(|&number| used.contains(&general_register(number))).collect();

    let mut emitter = Emitter {
        program,
        allocation,
        slots,
        saved,
        code: Vec::new(),
        references: Vec::new(),
        located_in,
        lines: Vec::new(),
    };
    emitter.prologue(locals);
    let starts = emitter.blocks();
    let Emitter { mut code, references, saved, lines, .. } = emitter;
    code.resize(code.len().next_multiple_of(Code::ALIGNMENT), BREAKPOINT);
    let pool = code.len();
    code.extend(&program.pool);
    for Reference { at, end, target } in references {
        let target = match target {
            Target::Block(block) => starts[block].expect("a block that is jumped to is laid out"),
            Target::Pool(offset) => pool + offset,
        };
        code[at..at + 4].copy_from_slice(&(target.wrapping_sub(end) as i32).to_le_bytes());
    }
    let is_spill = |(_, Edit::Move { to, .. }): &&(_, Edit)| to.is_stack();
    let spills = allocation.edits.iter().filter(is_spill).count();
    Code {
        bytes: code,
        frame_bytes: locals + STACK_ALIGNMENT as usize + 8 * (saved.len() + 2),
        spills: Some(spills),
        lines,
    }
}

enum Target {
    Block(usize),
    Pool(usize),
}

/// Four bytes that are to hold the distance from an instruction's end.
struct Reference {
    at: usize,
    end: usize,
    target: Target,
}

struct Emitter<'a> {
    program: &'a Program,
    allocation: &'a Output,
    slots: SecondaryMap<Slot, i32>,
    saved: Vec<u8>,
    code: Vec<u8>,
    references: Vec<Reference>,
    located_in: Option<&'a Function>,
    lines: Vec<(usize, Span)>,
}

impl Emitter<'_> {
    fn write(&mut self, opcode: Opcode, size: u32, reg: u8, rm: Rm) {
        Encoding::new(opcode, size, reg, rm).write(&mut self.code);
    }

    fn with_immediate(&mut self, opcode: Opcode, rm: Rm, immediate: i32) {
        let modifiers = Modifiers { immediate, immediate_bytes: 4, ..Modifiers::default() };
        Encoding { modifiers, ..Encoding::new(opcode, 8, opcode.extension, rm) }.write(&mut self.code);
    }

    fn push_or_pop(&mut self, opcode: u8, register: u8) {
        self.code.extend((register >= 8).then_some(0x41));
        self.code.push(opcode + (register & 7));
    }

    fn prologue(&mut self, locals: usize) {
        let [sub, and] = [Arithmetic::Sub, Arithmetic::And].map(|op| op.with_immediate(4));
        self.push_or_pop(PUSH, RBP);
        self.write(general::LOAD, 8, RBP, Rm::Register(RSP));
        for register in self.saved.clone() {
            self.push_or_pop(PUSH, register);
        }
        self.with_immediate(and, Rm::Register(RSP), -(STACK_ALIGNMENT as i32));
        let locals = locals.next_multiple_of(STACK_ALIGNMENT as usize);
        if !locals.is_multiple_of(PAGE_BYTES) {
            self.with_immediate(sub, Rm::Register(RSP), (locals % PAGE_BYTES) as i32);
        }
        if locals >= PAGE_BYTES {
            // Touching each page in turn meets the guard page of a stack that is too small.
            self.with_immediate(general::MOV_IMMEDIATE, Rm::Register(RAX), (locals / PAGE_BYTES) as i32);
            let again = self.code.len();
            self.write(general::STORE, 8, RAX, stack(0));
            self.with_immediate(sub, Rm::Register(RSP), PAGE_BYTES as i32);
            self.with_immediate(sub, Rm::Register(RAX), 1);
            self.short_jump(Some(Flag::NOT_EQUAL), again);
            self.write(general::STORE, 8, RAX, stack(0));
        }
    }

    fn epilogue(&mut self) {
        self.code.extend(VZEROUPPER);
        let saved = Rm::Memory { base: RBP, index: None, displacement: -8 * self.saved.len() as i32 };
        self.write(general::LEA, 8, RSP, saved);
        for register in self.saved.clone().into_iter().rev().chain([RBP]) {
            self.push_or_pop(POP, register);
        }
        self.code.push(RET);
    }

    /// Writes the blocks and returns where they start.
    fn blocks(&mut self) -> Vec<Option<usize>> {
        let (program, allocation) = (self.program, self.allocation);
        let Layout { blocks: layout, loop_tops, destinations } = Layout::new(program, allocation);

        let mut starts = vec![None; program.blocks.len()];
        for (position, &block) in layout.iter().enumerate() {
            let data = &program.blocks[block];
            if loop_tops.binary_search(&position).is_ok() {
                self.pad(LOOP_ALIGNMENT);
            }
            starts[block] = Some(self.code.len());
            for step in allocation.block_insts_and_edits(program, Block::new(block)) {
                match step {
                    InstOrEdit::Inst(inst) => {
                        let data = &program.insts[inst.index()];
                        if let Some((function, origin)) = self.located_in.zip(data.origin.expand()) {
                            self.lines.push((self.code.len(), function.values[origin].span));
                        }
                        self.inst(data, allocation.inst_allocs(inst));
                    }
                    InstOrEdit::Edit(&Edit::Move { from, to }) => self.copy(from, to),
                }
            }

            let next = layout.get(position + 1).copied();
            let successor = |index: usize| destinations[data.successors[index].index()];
            let jumps = match program.insts[data.insts.end - 1].kind {
                Kind::Branch(flag) if Some(successor(0)) == next => [Some((Some(flag.opposite()), successor(1))), None],
                Kind::Branch(flag) => [Some((Some(flag), successor(0))), Some((None, successor(1)))],
                Kind::Jump => [Some((None, successor(0))), None],
                _ => [None; 2],
            };
            for (flag, target) in jumps.into_iter().flatten().filter(|&(_, target)| Some(target) != next) {
                self.jump(flag, target, starts[target]);
            }
        }
        starts
    }

    fn pad(&mut self, alignment: usize) {
        while !self.code.len().is_multiple_of(alignment) {
            let missing = alignment - self.code.len() % alignment;
            self.code.extend(NOPS[missing.min(NOPS.len()) - 1]);
        }
    }

    fn jump(&mut self, flag: Option<Flag>, target: usize, start: Option<usize>) {
        if let Some(start) = start.filter(|start| self.code.len() + 2 - start <= 128) {
            return self.short_jump(flag, start);
        }
        match flag {
            Some(flag) => self.code.extend([0x0f, 0x80 + flag.0]),
            None => self.code.push(0xe9),
        }
        let at = self.code.len();
        self.code.extend([0; 4]);
        self.references.push(Reference { at, end: at + 4, target: Target::Block(target) });
    }

    fn short_jump(&mut self, flag: Option<Flag>, start: usize) {
        let distance = start.wrapping_sub(self.code.len() + 2);
        self.code.extend([flag.map_or(0xeb, |flag| 0x70 + flag.0), distance as u8]);
    }

    fn copy(&mut self, from: Allocation, to: Allocation) {
        let register = to.as_reg().or(from.as_reg()).expect("no move is from stack to stack");
        let bytes = self.program.vector_bytes;
        let (load, store, size) = match register.class() {
            GENERAL => (general::LOAD, general::STORE, 8),
            VECTOR => (vector::MOVE, vector::store(bytes), bytes),
            _ => (mask::LOAD, mask::STORE, 16),
        };
        let (opcode, other) = if to.is_reg() { (load, from) } else { (store, to) };
        self.write(opcode, size, register.hw_enc() as u8, place(other));
    }

    fn inst(&mut self, inst: &Inst, places: &[Allocation]) {
        match inst.kind {
            Kind::Plain => self.encode(inst, places),
            Kind::Call => {
                self.code.extend(VZEROUPPER);
                self.encode(inst, places);
            }
            Kind::Fence => self.code.extend(MFENCE),
            Kind::Return => self.epilogue(),
            Kind::Entry | Kind::Jump | Kind::Branch(_) => {}
        }
    }

    fn encode(&mut self, inst: &Inst, places: &[Allocation]) {
        let mut encoding = Encoding::new(inst.opcode, inst.size, inst.opcode.extension, Rm::Absent);
        encoding.modifiers = inst.modifiers;
        let (mut base, mut index) = (RSP, 0);
        for (role, &allocation) in inst.roles.iter().zip(places) {
            let number = allocation.as_reg().map_or(0, |register| register.hw_enc() as u8);
            match role {
                Role::Reg => encoding.reg = number,
                Role::Vvvv => encoding.vvvv = number,
                Role::Rm => encoding.rm = place(allocation),
                Role::Everywhere => (encoding.reg, encoding.vvvv, encoding.rm) = (number, number, Rm::Register(number)),
                Role::Base => base = number,
                Role::Index => index = number,
                Role::Mask => encoding.mask = number,
                Role::Immediate => encoding.modifiers.immediate = i32::from(number) << 4,
                Role::Implicit => {}
            }
        }
        let Some(address) = inst.address else { return encoding.write(&mut self.code) };
        let (index, displacement) = (address.index.map(|(_, scale)| (index, scale)), address.displacement);
        encoding.rm = match address.base {
            Base::Register(_) => Rm::Memory { base, index, displacement },
            Base::Slot(slot) => Rm::Memory { base, index, displacement: displacement + self.slots[slot] },
            Base::Pool => Rm::Relative,
        };
        encoding.write(&mut self.code);
        if let Base::Pool = address.base {
            let end = self.code.len();
            let at = end - usize::from(inst.modifiers.immediate_bytes) - 4;
            self.references.push(Reference { at, end, target: Target::Pool(displacement as usize) });
        }
    }
}

fn stack(offset: usize) -> Rm {
    Rm::Memory { base: RSP, index: None, displacement: offset as i32 }
}

fn place(allocation: Allocation) -> Rm {
    match allocation.as_reg() {
        Some(register) => Rm::Register(register.hw_enc() as u8),
        None => stack(allocation.index() * Program::SPILL_UNIT),
    }
}
