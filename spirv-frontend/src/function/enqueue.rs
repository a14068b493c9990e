//! The instructions of device-side enqueue, and the kernels that they make of functions.

use std::hash::{DefaultHasher, Hash, Hasher};

use ferrocl_builtins::{Limit, Meaning, Sign};
use ferrocl_ir::enqueue::RANGE_BYTES;
use ferrocl_ir::{self as ir, Builder, Op, Scalar, Space, Type, Value};

use super::{Body, Operand, Target};
use crate::binary::Id;
use crate::error::{Result, bail, bound, ensure, error};
use crate::types::{Kind, Layout};
use crate::unit::{Declared, Signature, Unit};

type Argument = (Value, Meaning);

const NUMBER: Meaning = Meaning::Number(Sign::Unsigned);
/// These built-ins have one overload each, so only the address space of a pointer matters.
const ADDRESS: Meaning = Meaning::Pointer(Type::I8, Sign::Unsigned);

impl Body<'_, '_> {
    pub(super) fn enqueue_kernel(&mut self) -> Result<Value> {
        let mut arguments = vec![self.argument(Sign::Unsigned)?, self.number_of(Scalar::I32)?, self.range()?];
        arguments.extend(self.events()?);
        let (block, local_count) = self.enqueued_function()?;
        arguments.extend(block);
        for _ in 0..local_count {
            ensure!(!self.operands.is_empty(), "the function has more Workgroup parameters than there are sizes");
            arguments.push(self.local_size()?);
        }
        ensure!(self.operands.is_empty(), "there are more sizes than the function has Workgroup parameters");
        self.builtin("enqueue_kernel", &arguments)
    }

    pub(super) fn enqueue_marker(&mut self) -> Result<Value> {
        let (queue, [count, list, event]) = (self.argument(Sign::Unsigned)?, self.events()?);
        self.builtin("enqueue_marker", &[queue, count, list, event])
    }

    pub(super) fn build_range(&mut self, target: &Target) -> Result<Value> {
        let is_range = target.ty.is_aggregate() && target.ty.size()? == RANGE_BYTES;
        ensure!(is_range, "the type %{} is not that of an ND range", target.ty.id);
        let [global, local, offset] = [self.operand()?, self.operand()?, self.operand()?];
        [&local, &offset].into_iter().try_for_each(|other| global.ty.accept(&other.ty))?;
        let (name, meaning) = match &global.ty.kind {
            Kind::Scalar if global.ty.ir == Type::I64 => ("ndrange_1D", NUMBER),
            Kind::Array(element, length @ 2..=3) if element.ir == Type::I64 => {
                (if *length == 2 { "ndrange_2D" } else { "ndrange_3D" }, Meaning::Pointer(Type::I64, Sign::Unsigned))
            }
            _ => bail!("the sizes of an ND range are 64-bit integers, or arrays of 2 or 3 of them"),
        };
        self.builtin(name, &[offset, global, local].map(|operand| (operand.value, meaning)))
    }

    pub(super) fn capture_profiling_info(&mut self) -> Result<()> {
        let arguments = [self.argument(Sign::Unsigned)?, self.number_of(Scalar::I32)?, self.address_in(Space::Global)?];
        self.builtin("capture_event_profiling_info", &arguments).map(drop)
    }

    /// `first` is the operand before the function, if there is one.
    pub(super) fn about_block(&mut self, name: &str, first: Option<Argument>) -> Result<Value> {
        let arguments = Vec::from_iter(first.into_iter().chain(self.enqueued_function()?.0));
        self.builtin(name, &arguments)
    }

    pub(super) fn about_launch(&mut self, name: &str) -> Result<Value> {
        let range = self.range()?;
        self.about_block(name, Some(range))
    }

    pub(super) fn local_size_for_sub_group_count(&mut self) -> Result<Value> {
        let count = self.number_of(Scalar::I64)?;
        self.about_block("__get_kernel_local_size_for_sub_group_count", Some(count))
    }

    fn number_of(&mut self, width: Scalar) -> Result<Argument> {
        Ok((self.unsigned(width)?, NUMBER))
    }

    fn address_in(&mut self, space: Space) -> Result<Argument> {
        let pointer = self.pointer()?;
        Ok((self.builder.bitcast(pointer, Type::pointer(space)), ADDRESS))
    }

    fn events(&mut self) -> Result<[Argument; 3]> {
        Ok([self.number_of(Scalar::I32)?, self.address_in(Space::Generic)?, self.address_in(Space::Generic)?])
    }

    /// `llvm-spirv` gives a pointer to it.
    fn range(&mut self) -> Result<Argument> {
        let Operand { value, ty } = self.operand()?;
        let range = if ty.is_aggregate() { ty } else { self.unit.types.target(&ty)? };
        ensure!(range.size()? == RANGE_BYTES, "the type %{} is not that of an ND range", range.id);
        let copy = self.slot(Layout { size: RANGE_BYTES, alignment: 8 });
        self.copy(copy, value, RANGE_BYTES);
        Ok((copy, ADDRESS))
    }

    /// `llvm-spirv` gives a pointer to this too.
    fn local_size(&mut self) -> Result<Argument> {
        let Operand { value, ty } = self.operand()?;
        let target = matches!(ty.kind, Kind::Pointer).then(|| self.unit.types.target(&ty)).transpose()?;
        let number = target.as_ref().unwrap_or(&ty);
        ensure!(matches!(number.kind, Kind::Scalar) && number.ir.scalar.is_int(), "a local size is not an integer");
        let size = if target.is_some() { self.builder.load(number.ir, value) } else { value };
        Ok((self.builder.resize(size, Scalar::I64, false), NUMBER))
    }

    /// Reads a function, the address of its first argument, and the size and alignment of that. Also gives the number
    /// of the function's other parameters.
    fn enqueued_function(&mut self) -> Result<([Argument; 2], usize)> {
        let (id, closure) = (self.operands.word()?, self.address_in(Space::Generic)?);
        let Declared::Function(signature) = self.unit.get(id)? else { bail!("%{id} is not a function") };
        let (size, alignment) = (self.unit.integer(self.operands.word()?)?, self.unit.integer(self.operands.word()?)?);
        bound(Limit::OBJECT_SIZE, size)?;
        bound(Limit::ALIGNMENT, alignment)?;
        ensure!(alignment.is_power_of_two(), "the alignment {alignment} is no power of two");
        let bytes = u32::try_from(size).map_err(|_| error!("the parameter is too large"))?;
        let number = match self.unit.blocks.get(&(id, bytes)) {
            Some(&number) => number,
            None => self.unit.add_block_kernel(id, &signature, bytes, alignment as u32)?,
        };
        Ok(([(self.builder.constant(Type::I64, number), NUMBER), closure], signature.parameters.len() - 1))
    }
}

impl Unit<'_> {
    fn add_block_kernel(&mut self, id: Id, invoked: &Signature, bytes: u32, alignment: u32) -> Result<u64> {
        let space_of = |(_, ty): &(Id, crate::types::Type)| ty.ir.space().filter(|_| matches!(ty.kind, Kind::Pointer));
        let mut spaces = invoked.parameters.iter().map(space_of);
        let Some(Some(first @ (Space::Generic | Space::Private))) = spaces.next() else {
            bail!("the first parameter of %{id} is not a Generic pointer");
        };
        ensure!(spaces.all(|space| space == Some(Space::Local)), "a later parameter of %{id} is no Workgroup pointer");
        ensure!(invoked.result.ir == Type::VOID, "a function that is enqueued returns nothing");
        self.instructions.spend(invoked.parameters.len() as u64 + 4)?;

        let (captured, local_count) = ((bytes > 0).then_some((bytes, alignment)), invoked.parameters.len() - 1);
        let mut types = Vec::from_iter(captured.map(|_| Type::pointer(Space::Private)));
        types.extend(std::iter::repeat_n(Type::pointer(Space::Local), local_count));
        let name = self.module().functions[invoked.function].name.clone();
        self.data.spend((name.len() + types.len() * size_of::<ir::Parameter>()) as u64)?;
        let mut function = ir::Function::declare(format!("{name}.kernel"), types, Type::VOID);
        function.linkage = ir::Linkage::Internal;
        let mut builder = Builder::define(&mut function);
        let mut arguments = Vec::from_iter((0..builder.function.params.len()).map(|index| builder.param(index)));
        match captured {
            Some(_) => arguments[0] = builder.bitcast(arguments[0], Type::pointer(first)),
            None => arguments.insert(0, builder.constant(Type::pointer(first), 0)),
        }
        builder.emit(Op::Call(invoked.function), &arguments, Type::VOID);
        builder.ret(None);

        let number = self.next_block_number();
        let function = self.module().functions.push(function);
        self.module().kernels.push(ir::Kernel {
            name,
            function,
            parameters: ir::Parameter::of_block(captured, local_count),
            required_local_size: None,
            required_sub_group_size: None,
            required_sub_group_count: None,
            attributes: String::new(),
            block: Some(number),
        });
        self.blocks.insert((id, bytes), number);
        Ok(number)
    }

    /// The first is a hash, which keeps them apart from those of the units that this one is linked with.
    fn next_block_number(&mut self) -> u64 {
        let latest = self.module().kernels.last().and_then(|kernel| kernel.block);
        latest.map_or_else(
            || {
                let mut hasher = DefaultHasher::new();
                (self.input.binary, self.input.specialisation).hash(&mut hasher);
                hasher.finish()
            },
            |latest| latest.wrapping_add(1),
        )
    }
}
