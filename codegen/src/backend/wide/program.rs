//! Machine instructions on virtual registers, in the form that regalloc2's checker reads.

use std::ops::Range;

use cranelift_entity::PrimaryMap;
use cranelift_entity::packed_option::PackedOption;
use ferrocl_ir::{Slot, SlotData, Value};
use regalloc2::{Block, InstRange, MachineEnv, Operand, PReg, PRegSet, RegClass, VReg};
use smallvec::SmallVec;

use super::encode::Modifiers;
use super::opcode::{Flag, Opcode, general};
use crate::target::CpuLevel;

pub const GENERAL: RegClass = RegClass::Int;
/// Vectors, and floats in their first lane.
pub const VECTOR: RegClass = RegClass::Float;
pub const MASK: RegClass = RegClass::Vector;

pub const RAX: u8 = 0;
pub const RCX: u8 = 1;
pub const RDX: u8 = 2;
pub const RSP: u8 = 4;
pub const RBP: u8 = 5;
pub const ARGUMENTS: [u8; 6] = [7, 6, RDX, RCX, 8, 9];
pub const CALLEE_SAVED: [u8; 5] = [3, 12, 13, 14, 15];
const CALLER_SAVED: [u8; 9] = [RAX, RCX, RDX, 6, 7, 8, 9, 10, 11];

pub fn general_register(number: u8) -> PReg {
    PReg::new(number.into(), GENERAL)
}

fn set_of(class: RegClass, numbers: impl IntoIterator<Item = u8>) -> PRegSet {
    numbers.into_iter().fold(PRegSet::empty(), |set, number| set.with(PReg::new(number.into(), class)))
}

pub fn registers(level: CpuLevel) -> MachineEnv {
    let (vectors, masks) = if level == CpuLevel::Avx512 { (0..32, 1..8) } else { (0..16, 0..0) };
    MachineEnv {
        preferred_regs_by_class: [set_of(GENERAL, CALLER_SAVED), set_of(VECTOR, vectors), set_of(MASK, masks)],
        non_preferred_regs_by_class: [set_of(GENERAL, CALLEE_SAVED), PRegSet::empty(), PRegSet::empty()],
        scratch_by_class: [None; 3],
        fixed_stack_slots: Vec::new(),
    }
}

/// Where in an instruction's encoding a register goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Reg,
    Vvvv,
    Rm,
    /// All three, as in the idioms for constants.
    Everywhere,
    Base,
    Index,
    Mask,
    /// The high half of the immediate.
    Immediate,
    Implicit,
}

#[derive(Clone, Copy)]
pub enum Base {
    Register(VReg),
    Slot(Slot),
    /// The function's constants.
    Pool,
}

#[derive(Clone, Copy)]
pub struct Address {
    pub base: Base,
    /// With the logarithm of its scale.
    pub index: Option<(VReg, u8)>,
    pub displacement: i32,
}

/// An r/m operand.
#[derive(Clone, Copy)]
pub enum Source {
    /// In a register or, if it was spilled, on the stack.
    Anywhere(VReg),
    Register(VReg),
    Memory(Address),
    /// One lane in memory, for all lanes.
    Broadcast(Address),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Plain,
    /// Defines the function's parameters.
    Entry,
    Fence,
    Call,
    Jump,
    /// To the first successor if the flag holds.
    Branch(Flag),
    Return,
}

/// An instruction's result, if it has one, is its first operand.
pub struct Inst {
    pub kind: Kind,
    pub opcode: Opcode,
    pub size: u32,
    pub operands: SmallVec<[Operand; 4]>,
    pub roles: SmallVec<[Role; 8]>,
    /// Its registers are among the operands.
    pub address: Option<Address>,
    pub modifiers: Modifiers,
    /// The IR's instruction that it was selected for.
    pub origin: PackedOption<Value>,
}

impl Inst {
    pub fn new(opcode: Opcode, size: u32) -> Self {
        let (operands, roles) = (SmallVec::new(), SmallVec::new());
        Self {
            kind: Kind::Plain,
            opcode,
            size,
            operands,
            roles,
            address: None,
            modifiers: Modifiers::default(),
            origin: None.into(),
        }
    }

    pub fn special(kind: Kind) -> Self {
        Self { kind, ..Self::new(general::CALL, 4) }
    }

    pub fn with(mut self, role: Role, operand: Operand) -> Self {
        self.roles.push(role);
        self.operands.push(operand);
        self
    }

    pub fn reads(self, role: Role, register: VReg) -> Self {
        self.with(role, Operand::reg_use(register))
    }

    pub fn reads_fixed(self, register: VReg, number: u8) -> Self {
        self.with(Role::Implicit, Operand::reg_fixed_use(register, general_register(number)))
    }

    pub fn writes_fixed(self, register: VReg, number: u8) -> Self {
        self.with(Role::Implicit, Operand::reg_fixed_def(register, general_register(number)))
    }

    pub fn rm(self, source: Source) -> Self {
        match source {
            Source::Anywhere(register) => self.with(Role::Rm, Operand::any_use(register)),
            Source::Register(register) => self.reads(Role::Rm, register),
            Source::Memory(address) => self.at(address),
            Source::Broadcast(address) => {
                Self { modifiers: Modifiers { broadcast: true, ..self.modifiers }, ..self }.at(address)
            }
        }
    }

    pub fn at(mut self, address: Address) -> Self {
        self.address = Some(address);
        if let Base::Register(base) = address.base {
            self = self.reads(Role::Base, base);
        }
        address.index.into_iter().fold(self, |inst, (index, _)| inst.reads(Role::Index, index))
    }

    pub fn immediate(mut self, immediate: i32, bytes: u8) -> Self {
        (self.modifiers.immediate, self.modifiers.immediate_bytes) = (immediate, bytes);
        self
    }

    pub fn byte(self, immediate: u8) -> Self {
        self.immediate(immediate.into(), 1)
    }

    /// Inactive lanes of the result become zero.
    pub fn zero_masked(mut self, mask: VReg) -> Self {
        self.modifiers.zeroing = true;
        self.reads(Role::Mask, mask)
    }

    pub fn locked(mut self) -> Self {
        self.modifiers.locked = true;
        self
    }
}

#[derive(Default)]
pub struct BlockData {
    pub insts: Range<usize>,
    pub params: Vec<VReg>,
    pub successors: SmallVec<[Block; 2]>,
    pub predecessors: SmallVec<[Block; 2]>,
    /// The arguments of a jump. Edges of a branch have none.
    pub arguments: Vec<VReg>,
    pub is_cold: bool,
}

pub struct Program {
    pub insts: Vec<Inst>,
    /// In reverse postorder, without critical edges.
    pub blocks: Vec<BlockData>,
    pub register_count: usize,
    /// The longest vector in any instruction, which is how much of a register is moved or spilled.
    pub vector_bytes: u32,
    pub slots: PrimaryMap<Slot, SlotData>,
    pub pool: Vec<u8>,
}

impl Program {
    pub const SPILL_UNIT: usize = 8;
}

impl regalloc2::Function for Program {
    fn num_insts(&self) -> usize {
        self.insts.len()
    }

    fn num_blocks(&self) -> usize {
        self.blocks.len()
    }

    fn entry_block(&self) -> Block {
        Block::new(0)
    }

    fn block_insns(&self, block: Block) -> InstRange {
        let insts = &self.blocks[block.index()].insts;
        InstRange::new(regalloc2::Inst::new(insts.start), regalloc2::Inst::new(insts.end))
    }

    fn block_succs(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].successors
    }

    fn block_preds(&self, block: Block) -> &[Block] {
        &self.blocks[block.index()].predecessors
    }

    fn block_params(&self, block: Block) -> &[VReg] {
        &self.blocks[block.index()].params
    }

    fn is_ret(&self, inst: regalloc2::Inst) -> bool {
        self.insts[inst.index()].kind == Kind::Return
    }

    fn is_branch(&self, inst: regalloc2::Inst) -> bool {
        matches!(self.insts[inst.index()].kind, Kind::Jump | Kind::Branch(_))
    }

    fn branch_blockparams(&self, block: Block, _: regalloc2::Inst, _: usize) -> &[VReg] {
        &self.blocks[block.index()].arguments
    }

    fn inst_operands(&self, inst: regalloc2::Inst) -> &[Operand] {
        &self.insts[inst.index()].operands
    }

    fn inst_clobbers(&self, inst: regalloc2::Inst) -> PRegSet {
        let mut clobbered = PRegSet::empty();
        if self.insts[inst.index()].kind == Kind::Call {
            // A call always defines rax.
            clobbered = set_of(GENERAL, CALLER_SAVED.into_iter().filter(|&number| number != RAX));
            clobbered.union_from(set_of(VECTOR, 0..32));
            clobbered.union_from(set_of(MASK, 1..8));
        }
        clobbered
    }

    fn num_vregs(&self) -> usize {
        self.register_count
    }

    fn spillslot_size(&self, class: RegClass) -> usize {
        if class == VECTOR { self.vector_bytes as usize / Self::SPILL_UNIT } else { 1 }
    }

    fn is_block_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].is_cold
    }
}
