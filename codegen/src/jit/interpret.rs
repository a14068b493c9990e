//! Runs a kernel's unoptimised IR on the reference interpreter, over the process's real memory.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr::{copy_nonoverlapping, with_exposed_provenance_mut};
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use ferrocl_ir::interpret::{Interpreter, Machine, MulAdd};
use ferrocl_ir::{GlobalId, HostCall, Kernel, Module, Op, ParameterKind, Query, Scalar, Space, SubGroupOp, Type};

use crate::abi::{Globals, Home, Host, Launch, WorkGroup, little_endian};
use crate::edit::{Rewrite, rewrite};
use crate::target::Cpu;

pub struct Interpreted {
    interpreter: Interpreter,
    /// Each parameter's type, kind and first word in the launch.
    parameters: Vec<(Type, (ParameterKind, usize))>,
    warp_size: Option<u16>,
}

impl Interpreted {
    pub fn new(module: &Module, kernel: &Kernel, cpu: Cpu, warp_size: Option<u16>) -> Self {
        let in_lockstep = warp_size.map(|_| with_meetings(module));
        let module = in_lockstep.as_ref().unwrap_or(module);
        let contraction = if cpu.has_fma() { MulAdd::Fused } else { MulAdd::Separate };
        let types = module.functions[kernel.function].params.iter().copied();
        Self {
            interpreter: Interpreter::new(module, kernel.function, contraction),
            parameters: types.zip(Launch::argument_words(kernel)).collect(),
            warp_size,
        }
    }

    pub fn private_bytes(&self, local_size: [u64; 3]) -> Option<usize> {
        usize::try_from(self.interpreter.private_bytes(local_size.iter().product::<u64>() as usize)).ok()
    }

    /// # Safety
    /// As for [`crate::Executable::run`].
    pub unsafe fn run(
        &self,
        launch: &Launch,
        groups: Range<u64>,
        globals: &Globals,
        local: *mut u8,
        private: *mut u8,
        host: &dyn Host,
    ) {
        let (local, private) = (local.expose_provenance() as u64, private.expose_provenance() as u64);
        let arguments = self.arguments(launch, local + globals.local_bytes as u64);
        let private_bytes = self.private_bytes(launch.range.local_size).unwrap_or_default() as u64;
        let lanes = self.warp_size.unwrap_or(launch.range.sub_group_size).into();
        for group in groups.map(|number| launch.range.group(number)) {
            let mut machine =
                Process { launch, globals, host, local, private: private..private + private_bytes, group, lanes };
            self.interpreter.run_group(&mut machine, &arguments, private, group.work_items() as usize);
        }
    }

    /// The lanes of all arguments, in order.
    fn arguments(&self, launch: &Launch, local_arguments: u64) -> Vec<u64> {
        let mut lanes = Vec::new();
        for &(ty, (kind, first)) in &self.parameters {
            let words = &launch.words()[first..];
            match kind {
                ParameterKind::Aggregate { .. } => lanes.push(words.as_ptr().expose_provenance() as u64),
                ParameterKind::Pointer(Space::Local) => lanes.push(local_arguments + words[0]),
                _ => {
                    let bytes = words.iter().flat_map(|word| word.to_le_bytes()).take(ty.bytes() as usize);
                    lanes.extend(bytes.collect::<Vec<u8>>().chunks(ty.scalar.bytes() as usize).map(little_endian));
                }
            }
        }
        lanes
    }
}

/// A copy in which a sub-group's lanes meet before each access to `local` memory, as lanes in lockstep do.
fn with_meetings(module: &Module) -> Module {
    let mut module = module.clone();
    for function in module.functions.values_mut().filter(|function| function.is_defined()) {
        rewrite(function, |builder, instruction| {
            let data = &builder.function.values[instruction];
            let is_access = matches!(data.op, Op::Load { .. } | Op::Store { .. });
            if is_access && builder.ty(data.args[0]).space().is_some_and(|space| space.includes(Space::Local)) {
                builder.emit(Op::SubGroup(SubGroupOp::Barrier), &[], Type::VOID);
            }
            Rewrite::Keep
        });
    }
    module
}

/// Exists only within [`Interpreted::run`], whose caller vouches for every address that the kernel uses.
struct Process<'a> {
    launch: &'a Launch,
    globals: &'a Globals,
    host: &'a dyn Host,
    local: u64,
    /// It follows the local memory.
    private: Range<u64>,
    group: WorkGroup,
    /// Of a sub-group.
    lanes: u64,
}

impl Machine for Process<'_> {
    fn read(&mut self, address: u64, bytes: &mut [u8]) {
        // SAFETY: the kernel may read here, and the interpreter's own buffer is elsewhere.
        unsafe { copy_nonoverlapping(with_exposed_provenance_mut(address as usize), bytes.as_mut_ptr(), bytes.len()) }
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        // SAFETY: the kernel may write here, and the interpreter's own buffer is elsewhere.
        unsafe { copy_nonoverlapping(bytes.as_ptr(), with_exposed_provenance_mut(address as usize), bytes.len()) }
    }

    fn update(&mut self, address: u64, scalar: Scalar, update: impl Fn(u64) -> u64) -> u64 {
        let place = with_exposed_provenance_mut::<u8>(address as usize);
        // SAFETY: the kernel may access this aligned word atomically.
        unsafe {
            match scalar {
                Scalar::I64 => AtomicU64::from_ptr(place.cast()).update(SeqCst, SeqCst, update),
                _ => AtomicU32::from_ptr(place.cast()).update(SeqCst, SeqCst, |old| update(old.into()) as u32).into(),
            }
        }
    }

    fn global_address(&self, global: GlobalId) -> u64 {
        match self.globals.home(global) {
            Home::Address(address) => address,
            Home::LocalOffset(offset) => self.local + offset,
        }
    }

    fn points_into(&self, address: u64, space: Space) -> bool {
        if space == Space::Local { self.local..self.private.start } else { self.private.clone() }.contains(&address)
    }

    fn query(&self, query: Query, dimension: u8, work_item: usize) -> u64 {
        let (axis, linear_id, lanes) = (usize::from(dimension), work_item as u64, self.lanes);
        match query {
            Query::LocalId => self.group.local_id(linear_id)[axis],
            Query::GlobalId => self.group.global_id(linear_id)[axis],
            Query::GroupId => self.group.id[axis],
            Query::LocalSize => self.group.size[axis],
            Query::SubGroupId => linear_id / lanes,
            Query::SubGroupLocalId => linear_id % lanes,
            Query::MaxSubGroupSize => lanes,
            _ => self.launch.words()[Launch::word_of(query, dimension).expect("the launch answers all the others")],
        }
    }

    fn host_call(&mut self, call: HostCall, args: &[u64]) -> u64 {
        self.host.call(call, std::array::from_fn(|index| args.get(index).copied().unwrap_or(0)))
    }
}
