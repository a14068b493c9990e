//! Gives globals their places: `global` variables in memory that lives with the program, a kernel's constants in a
//! block that lives with its code, and `local` variables at the start of each worker's arena.

use std::collections::BTreeSet;

use ferrocl_ir::{Global, GlobalId, Module, OutOfMemory, Relocation, Space};
use rustc_hash::FxHashMap;

use super::{LOCAL_ALIGNMENT, Layout, TABLE_BYTES};
use crate::error::Error;

#[derive(Clone, Copy)]
pub enum Home {
    Address(u64),
    LocalOffset(u64),
}

pub struct Globals {
    homes: FxHashMap<GlobalId, Home>,
    /// The `local` arguments follow this many bytes of variables.
    pub local_bytes: usize,
    /// Owns what [`Home::Address`] points to.
    _constants: Vec<u8>,
}

impl Globals {
    pub fn place(module: &Module, used: &BTreeSet<GlobalId>) -> Result<Self, Error> {
        let mut local = Layout { bytes: 0, align: LOCAL_ALIGNMENT as u64 };
        let (mut homes, mut own) = (FxHashMap::default(), Vec::new());
        for &id in used {
            match &module.globals[id] {
                &Global { address: Some(address), .. } => _ = homes.insert(id, Home::Address(address)),
                global if global.space == Space::Local => {
                    homes.insert(id, Home::LocalOffset(local.reserve_global(global)));
                }
                _ => own.push(id),
            }
        }
        let own = Variables::lay_out(module, own, 0, "constant")?;
        let mut constants = Vec::new();
        constants.try_reserve_exact(own.bytes()).map_err(|_| OutOfMemory { bytes: own.bytes() })?;
        constants.resize(own.bytes(), 0);
        homes.extend(own.initialise(module, &mut constants).into_iter().map(|(id, at)| (id, Home::Address(at))));
        Ok(Self { homes, local_bytes: local.check("local")?, _constants: constants })
    }

    pub fn home(&self, global: GlobalId) -> Home {
        self.homes[&global]
    }
}

/// Globals that share one block of memory.
pub struct Variables {
    offsets: Vec<(GlobalId, u64)>,
    layout: Layout,
}

impl Variables {
    /// What lies empty after each of a program's variables, so that a pointer past one is not into the next.
    pub const GAP: u64 = 64;

    /// Those that all kernels of a linked module share, if it has `global` variables: those, and its constants, since a
    /// variable can carry a pointer to any of them from one kernel to another.
    pub fn of_program(module: &Module) -> Result<Option<Self>, Error> {
        let shared = module.globals.keys().filter(|&id| module.globals[id].space != Space::Local);
        let has_variables = module.globals.values().any(|global| global.space == Space::Global);
        // A block may be handed a pointer to a constant.
        let has_blocks = module.kernels.iter().any(|kernel| kernel.block.is_some());
        (has_variables || has_blocks).then(|| Self::lay_out(module, shared, Self::GAP, "global")).transpose()
    }

    fn lay_out(
        module: &Module,
        ids: impl IntoIterator<Item = GlobalId>,
        gap: u64,
        memory: &'static str,
    ) -> Result<Self, Error> {
        let mut layout = Layout::EMPTY;
        let place = |id| {
            let offset = layout.reserve_global(&module.globals[id]);
            layout.reserve(gap, 1);
            (id, offset)
        };
        let offsets = ids.into_iter().map(place).collect();
        layout.check(memory).map(|_| Self { offsets, layout })
    }

    /// The size of a block for them, however it is aligned.
    pub fn bytes(&self) -> usize {
        (self.layout.bytes + self.layout.align) as usize + TABLE_BYTES
    }

    /// Gives them their first values in a block of zeros, and the module their addresses. The block must stay where it
    /// is for as long as the module's kernels run.
    pub fn bind(&self, module: &mut Module, block: &mut [u8]) {
        for (id, address) in self.initialise(module, block) {
            module.globals[id].address = Some(address);
        }
    }

    fn initialise(&self, module: &Module, block: &mut [u8]) -> FxHashMap<GlobalId, u64> {
        let start = block.as_mut_ptr().expose_provenance() as u64;
        let base = start.next_multiple_of(self.layout.align);
        let addresses: FxHashMap<GlobalId, u64> =
            self.offsets.iter().map(|&(id, offset)| (id, base + offset)).collect();
        for (&id, &address) in &addresses {
            let (global, place) = (&module.globals[id], &mut block[(address - start) as usize..]);
            let data = global.data.as_deref().unwrap_or_default();
            place[..data.len()].copy_from_slice(data);
            for &Relocation { offset, target, addend } in &global.relocations {
                if let Some(target) = addresses.get(&target).copied().or(module.globals[target].address) {
                    let pointer = target.wrapping_add_signed(addend).to_le_bytes();
                    place[offset as usize..][..pointer.len()].copy_from_slice(&pointer);
                }
            }
        }
        addresses
    }
}
