//! A machine whose memory is a vector, for tests. An access outside it panics.

use std::ops::Range;

use cranelift_entity::SecondaryMap;

use super::{Interpreter, Machine, MulAdd};
use crate::{FunctionId, GlobalId, HostCall, Module, Query, Scalar, Space};

/// Runs functions, or kernels as the only work-group of a one-dimensional launch.
pub struct Sandbox<'m> {
    module: &'m Module,
    memory: Vec<u8>,
    globals: SecondaryMap<GlobalId, u64>,
    work_items: usize,
    private: Range<u64>,
    /// Each call's arguments. The result is always zero.
    pub host_calls: Vec<(HostCall, Vec<u64>)>,
}

impl<'m> Sandbox<'m> {
    /// The first address, which keeps null outside.
    const BASE: u64 = 1 << 32;
    pub const SUB_GROUP_SIZE: u64 = 4;

    /// Places and initialises the module's globals.
    pub fn new(module: &'m Module) -> Self {
        let mut sandbox = Self {
            module,
            memory: Vec::new(),
            globals: SecondaryMap::new(),
            work_items: 1,
            private: 0..0,
            host_calls: Vec::new(),
        };
        for (id, global) in &module.globals {
            sandbox.globals[id] = sandbox.reserve(global.bytes, global.align);
        }
        for (id, global) in &module.globals {
            sandbox.write(sandbox.globals[id], global.data.as_deref().unwrap_or_default());
            for relocation in &global.relocations {
                let pointer = sandbox.globals[relocation.target].wrapping_add_signed(relocation.addend);
                sandbox.write(sandbox.globals[id] + relocation.offset, &pointer.to_le_bytes());
            }
        }
        sandbox
    }

    /// The address of a new buffer with these contents.
    pub fn allocate(&mut self, contents: &[u8]) -> u64 {
        let address = self.reserve(contents.len() as u64, 128);
        self.write(address, contents);
        address
    }

    pub fn bytes(&mut self, address: u64, length: usize) -> &mut [u8] {
        &mut self.memory[address.wrapping_sub(Self::BASE) as usize..][..length]
    }

    /// Calls the function of this name, as [`Interpreter::call`] does.
    pub fn call(&mut self, name: &str, args: &[u64]) -> Vec<u64> {
        let (interpreter, private) = self.prepare(name, 1);
        interpreter.call(self, args, private)
    }

    pub fn run_group(&mut self, name: &str, args: &[u64], work_items: usize) {
        let (interpreter, private) = self.prepare(name, work_items);
        interpreter.run_group(self, args, private, work_items);
    }

    fn prepare(&mut self, name: &str, work_items: usize) -> (Interpreter, u64) {
        let named = |id: &FunctionId| self.module.functions[*id].name == name;
        let id = self.module.functions.keys().find(named).unwrap_or_else(|| panic!("there is no function `{name}`"));
        let interpreter = Interpreter::new(self.module, id, MulAdd::Fused);
        self.work_items = work_items;
        let private = self.reserve(interpreter.private_bytes(work_items), 1);
        self.private = private..Self::BASE + self.memory.len() as u64;
        (interpreter, private)
    }

    fn reserve(&mut self, bytes: u64, align: u32) -> u64 {
        let offset = self.memory.len().next_multiple_of(align as usize);
        self.memory.resize(offset + bytes as usize, 0);
        Self::BASE + offset as u64
    }
}

impl Machine for Sandbox<'_> {
    fn read(&mut self, address: u64, bytes: &mut [u8]) {
        bytes.copy_from_slice(self.bytes(address, bytes.len()));
    }

    fn write(&mut self, address: u64, bytes: &[u8]) {
        self.bytes(address, bytes.len()).copy_from_slice(bytes);
    }

    fn update(&mut self, address: u64, ty: Scalar, change: impl Fn(u64) -> u64) -> u64 {
        let (mut old, length) = ([0; 8], ty.bytes() as usize);
        self.read(address, &mut old[..length]);
        let old = u64::from_le_bytes(old);
        self.write(address, &change(old).to_le_bytes()[..length]);
        old
    }

    fn global_address(&self, global: GlobalId) -> u64 {
        self.globals[global]
    }

    fn points_into(&self, address: u64, space: Space) -> bool {
        let mut variables = self.module.globals.iter().filter(|(_, global)| global.space == space);
        space == Space::Private && self.private.contains(&address)
            || variables.any(|(id, global)| address.wrapping_sub(self.globals[id]) < global.bytes)
    }

    fn query(&self, query: Query, dimension: u8, work_item: usize) -> u64 {
        match (query, dimension) {
            (Query::GlobalId | Query::LocalId, 0) => work_item as u64,
            (Query::GlobalSize | Query::LocalSize | Query::EnqueuedLocalSize, 0) => self.work_items as u64,
            (
                Query::WorkDim | Query::GlobalSize | Query::LocalSize | Query::EnqueuedLocalSize | Query::NumGroups,
                _,
            ) => 1,
            (Query::SubGroupId, _) => work_item as u64 / Self::SUB_GROUP_SIZE,
            (Query::SubGroupLocalId, _) => work_item as u64 % Self::SUB_GROUP_SIZE,
            (Query::MaxSubGroupSize, _) => Self::SUB_GROUP_SIZE,
            (Query::GlobalId | Query::LocalId | Query::GroupId | Query::GlobalOffset, _) => 0,
        }
    }

    fn host_call(&mut self, call: HostCall, args: &[u64]) -> u64 {
        self.host_calls.push((call, args.to_vec()));
        0
    }
}
