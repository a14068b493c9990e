//! Variables, addresses, loads, stores and copies.

use ferrocl_builtins::Limit;
use ferrocl_ir::{self as ir, BinaryOp, Condition, Edge, Note, Op, Scalar, Space, Value};
use spirv::MemoryAccess;

use super::{Body, Operand, Target};
use crate::binary::Id;
use crate::error::{Result, bail, bound, ensure};
use crate::types::{Kind, Layout, Type, stored};

/// What the memory operands of a load or a store say.
#[derive(Clone, Copy, Default)]
pub struct Manner {
    volatile: bool,
    alignment: Option<u32>,
}

impl Manner {
    /// For a member of a value, whose structure may be packed.
    pub const UNALIGNED: Self = Self { volatile: false, alignment: Some(1) };
}

impl Body<'_, '_> {
    pub(super) fn slot(&mut self, layout: Layout) -> Value {
        let slot = self.builder.function.add_slot(layout.size.max(1), layout.alignment);
        self.builder.slot_address(slot)
    }

    pub(super) fn temporary(&mut self, ty: &Type) -> Result<Value> {
        Ok(self.slot(ty.layout()?))
    }

    pub(super) fn copy_of(&mut self, ty: &Type, source: Value) -> Result<Value> {
        let copy = self.temporary(ty)?;
        self.copy(copy, source, ty.size()?);
        Ok(copy)
    }

    pub(super) fn copy(&mut self, destination: Value, source: Value, bytes: u64) {
        if bytes == 0 {
            return;
        }
        // Having no instruction that clears memory, producers copy from a variable of zeros.
        match self.holds_only_zeros(source, bytes) {
            true => self.builder.emit(Op::Zero { bytes }, &[destination], ir::Type::VOID),
            false => self.builder.emit(Op::Copy { bytes }, &[destination, source], ir::Type::VOID),
        };
    }

    fn holds_only_zeros(&mut self, address: Value, bytes: u64) -> bool {
        let Op::GlobalAddress(id) = *self.builder.function.op(address) else { return false };
        let global = &self.unit.module().globals[id];
        (global.space, global.linkage) == (Space::Constant, ir::Linkage::Internal)
            && global.data.as_ref().is_some_and(Vec::is_empty)
            && global.relocations.is_empty()
            && bytes <= global.bytes
    }

    pub(super) fn read(&mut self, ty: &Type, address: Value, manner: Manner) -> Result<Value> {
        ty.layout()?;
        if ty.is_aggregate() {
            return self.copy_of(ty, address);
        }
        let value = self.builder.emit(Op::Load { volatile: manner.volatile }, &[address], stored(ty.ir));
        self.note_alignment(ty.ir, manner);
        Ok(if ty.ir.scalar == Scalar::Bool { self.builder.compare_with(Condition::Ne, value, 0) } else { value })
    }

    pub(super) fn write(&mut self, address: Value, Operand { value, ty }: &Operand, manner: Manner) -> Result<()> {
        if ty.is_aggregate() {
            self.copy(address, *value, ty.size()?);
        } else {
            let value = self.builder.cast(ir::CastOp::ZeroExtend, *value, stored(ty.ir).scalar);
            self.builder.emit(Op::Store { volatile: manner.volatile }, &[address, value], ir::Type::VOID);
            self.note_alignment(ty.ir, manner);
        }
        Ok(())
    }

    fn note_alignment(&mut self, ty: ir::Type, manner: Manner) {
        if let Some(alignment) = manner.alignment.filter(|&bytes| bytes < ty.bytes().next_power_of_two()) {
            self.builder.note(Note::Alignment(alignment));
        }
    }

    fn manner(&mut self, pointer: Id) -> Result<Manner> {
        let access = MemoryAccess::from_bits_retain(self.operands.optional().unwrap_or(0));
        let alignment = access.contains(MemoryAccess::ALIGNED).then(|| self.operands.word()).transpose()?;
        ensure!(alignment.is_none_or(u32::is_power_of_two), "the alignment is no power of two");
        for _scopes in access.intersection(MemoryAccess::ALIAS_SCOPE_INTEL_MASK | MemoryAccess::NO_ALIAS_INTEL_MASK) {
            self.operands.word()?;
        }
        let volatile = access.contains(MemoryAccess::VOLATILE) || self.is_volatile(pointer);
        Ok(Manner { volatile, alignment })
    }

    fn is_volatile(&self, pointer: Id) -> bool {
        self.unit.annotations.of(pointer).is_volatile || self.volatile_pointers.contains(&pointer)
    }

    pub(super) fn variable(&mut self, target: &Target) -> Result<Value> {
        let (ty, _class) = (self.unit.types.target(&target.ty)?, self.operands.word()?);
        ensure!(target.ty.ir.space() == Some(Space::Private), "a variable in a function must have Function storage");
        let address = self.slot(self.unit.placement(target.id, &ty)?);
        if let Some(name) = self.unit.annotations.name(target.id).map(Box::from) {
            self.name_variable(address, name);
        }
        if !self.operands.is_empty() {
            let value = self.value_of(&ty)?;
            self.write(address, &Operand { value, ty }, Manner::default())?;
        }
        Ok(address)
    }

    /// A checked run uses the last name that a variable is given.
    pub(super) fn name_variable(&mut self, address: Value, name: Box<str>) {
        if let Op::SlotAddress(slot) = *self.builder.function.op(address) {
            self.builder.function.notes.variables.push((slot, name));
        }
    }

    pub(super) fn load(&mut self, target: &Target) -> Result<Value> {
        let id = self.operands.word()?;
        if let Some(built_in) = self.unit.built_in(id) {
            return self.built_in_value(built_in);
        }
        let (pointer, manner) = (self.get(id)?, self.manner(id)?);
        self.unit.types.target(&pointer.ty)?.accept(&target.ty)?;
        self.read(&target.ty, pointer.value, manner)
    }

    pub(super) fn store(&mut self) -> Result<()> {
        let id = self.operands.word()?;
        let (pointer, object, manner) = (self.get(id)?, self.operand()?, self.manner(id)?);
        self.unit.types.target(&pointer.ty)?.accept(&object.ty)?;
        self.write(pointer.value, &object, manner)
    }

    pub(super) fn copy_memory(&mut self) -> Result<()> {
        let (to, from) = (self.operands.word()?, self.operands.word()?);
        let (destination, source) = (self.get(to)?, self.get(from)?);
        let (ty, shared) = (self.unit.types.target(&destination.ty)?, self.operands);
        self.unit.types.target(&source.ty)?.accept(&ty)?;
        // One set of memory operands serves both pointers.
        let writing = self.manner(to)?;
        if self.operands.is_empty() {
            self.operands = shared;
        }
        let reading = self.manner(from)?;
        if ty.is_aggregate() || !(reading.volatile || writing.volatile) {
            self.copy(destination.value, source.value, ty.size()?);
            return Ok(());
        }
        let value = self.read(&ty, source.value, reading)?;
        self.write(destination.value, &Operand { value, ty }, writing)
    }

    pub(super) fn copy_memory_sized(&mut self) -> Result<()> {
        let (destination, source, size) = (self.pointer()?, self.pointer()?, self.integer()?);
        if let Some(bytes) = self.builder.function.as_constant(size) {
            bound(Limit::OBJECT_SIZE, bytes)?;
            self.copy(destination, source, bytes);
            return Ok(());
        }
        let builder = &mut self.builder;
        let (size, zero) = (builder.resize(size, Scalar::I64, false), builder.int(ir::Type::I64, 0));
        let [header, body, done] = [(); 3].map(|()| builder.add_block());
        builder.jump(Edge::new(header, &[zero]));

        builder.switch_to(header);
        let offset = builder.function.add_param(header, ir::Type::I64);
        let remains = builder.compare(Condition::ULt, offset, size);
        builder.branch(remains, body, done);

        builder.switch_to(body);
        let [destination, source] = [destination, source].map(|pointer| builder.ptr_add(pointer, offset));
        let byte = builder.load(ir::Type::I8, source);
        builder.store(destination, byte);
        let next = builder.binary_with(BinaryOp::Add, offset, 1);
        builder.jump(Edge::new(header, &[next]));
        builder.switch_to(done);
        Ok(())
    }

    pub(super) fn access_chain(&mut self, target: &Target) -> Result<Value> {
        let base = self.operands.word()?;
        if self.is_volatile(base) {
            self.volatile_pointers.insert(target.id);
        }
        let Operand { value: mut address, ty } = self.get(base)?;
        let mut ty = self.unit.types.target(&ty)?;
        if matches!(target.op, spirv::Op::PtrAccessChain | spirv::Op::InBoundsPtrAccessChain) {
            address = self.step(address, &ty)?;
        }
        while !self.operands.is_empty() {
            ty = match &ty.kind {
                Kind::Vector(element) | Kind::Array(element, _) => {
                    address = self.step(address, element)?;
                    element.clone()
                }
                _ => {
                    let Some(index) = self.known_integer()? else { bail!("a member's index must be a constant") };
                    let (member, offset) = ty.member(index)?;
                    address = self.builder.offset(address, offset as i64);
                    member
                }
            };
        }
        Ok(address)
    }

    /// Advances an address by as many elements as the next operand says.
    fn step(&mut self, address: Value, element: &Type) -> Result<Value> {
        let index = self.integer()?;
        Ok(self.element(address, index, element.size()?))
    }

    pub(super) fn element(&mut self, address: Value, index: Value, size: u64) -> Value {
        let builder = &mut self.builder;
        if let Some(bits) = builder.function.as_constant(index) {
            return builder.offset(address, builder.ty(index).scalar.signed(bits).wrapping_mul(size as i64));
        }
        let index = builder.resize(index, Scalar::I64, true);
        let bytes = builder.binary_with(BinaryOp::Mul, index, size as i64);
        builder.ptr_add(address, bytes)
    }

    pub(super) fn pointer_difference(&mut self, target: &Target) -> Result<Value> {
        let (first, second) = (self.operand()?, self.pointer()?);
        let size = self.unit.types.target(&first.ty)?.size()?;
        let [first, second] = [first.value, second].map(|pointer| self.builder.bitcast(pointer, ir::Type::I64));
        let bytes = self.builder.binary(BinaryOp::Sub, first, second);
        let elements = self.builder.binary_with(BinaryOp::SDiv, bytes, size as i64);
        Ok(self.builder.resize(elements, target.ty.ir.scalar, true))
    }

    pub(super) fn size_of(&mut self, _: &Target) -> Result<Value> {
        let pointer = self.operand()?;
        let size = self.unit.types.target(&pointer.ty)?.size()?;
        Ok(self.builder.constant(ir::Type::I32, size))
    }
}
