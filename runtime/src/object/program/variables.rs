//! The memory of a program's `global` variables, which all its kernels share for as long as it lives.
#![allow(unsafe_code)]

use ferrocl_codegen::Variables;
use ferrocl_ir::{Module, Space};

use super::Program;
use crate::error::Result;
use crate::object::{Device, Memory};

/// Gives the variables memory and their first values, and tells the module where they are.
pub(super) fn allocate(device: &Device, variables: &Variables, module: &mut Module) -> Result<Memory> {
    let memory = Memory::new(device, variables.bytes())?;
    // SAFETY: the bytes are new, and no one else has their address.
    variables.bind(module, unsafe { std::slice::from_raw_parts_mut(memory.address(), memory.size()) });
    Ok(memory)
}

impl Program {
    pub fn global_variable_bytes(&self) -> usize {
        let variables = self.module().globals.values().filter(|global| global.space == Space::Global);
        variables.fold(0, |total, global| total.saturating_add(global.bytes as usize))
    }
}
