//! Gives a kernel's globals their places: constants in a block that lives with the code, `local` variables at the start
//! of each worker's arena.

use ferrocl_ir::{GlobalId, Module, Space};
use rustc_hash::FxHashMap;

use crate::Error;
use crate::call_graph::CallGraph;
use crate::launch::LOCAL_ALIGNMENT;
use crate::optimise::addresses::SMALL_OBJECT_BYTES;

/// Kernels that work on GPUs read a little past the ends of their arrays.
pub const PADDING: usize = 256;

/// Memory that is handed out front to back.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub bytes: u64,
    pub align: u64,
}

impl Layout {
    pub const EMPTY: Self = Self { bytes: 0, align: 1 };

    /// The offset of a new part. A size that does not fit saturates, for [`Self::check`] to find.
    pub fn reserve(&mut self, bytes: u64, align: u64) -> u64 {
        let offset = self.bytes.checked_next_multiple_of(align).unwrap_or(u64::MAX);
        *self = Self { bytes: offset.saturating_add(bytes), align: self.align.max(align) };
        offset
    }

    /// The size, padded to the alignment.
    pub fn check(self, memory: &'static str) -> Result<usize, Error> {
        let padded = self.bytes.checked_next_multiple_of(self.align).filter(|&bytes| bytes <= SMALL_OBJECT_BYTES);
        padded.map(|bytes| bytes as usize).ok_or(Error::Memory(memory))
    }
}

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
    pub fn place(module: &Module, graph: &CallGraph) -> Result<Self, Error> {
        let mut local = Layout { bytes: 0, align: LOCAL_ALIGNMENT as u64 };
        let mut constant = Layout::EMPTY;
        let reserve = |&id: &GlobalId| {
            let global = &module.globals[id];
            // Rows that start on a cache line are loaded whole.
            let align = u64::from(global.align).max(global.bytes.clamp(1, 64).next_power_of_two());
            (id, if global.space == Space::Local { &mut local } else { &mut constant }.reserve(global.bytes, align))
        };
        let offsets: Vec<(GlobalId, u64)> = graph.globals.iter().map(reserve).collect();

        let bytes = constant.check("constant")? + constant.align as usize + PADDING;
        let mut constants = Vec::new();
        constants.try_reserve_exact(bytes).map_err(|_| Error::Memory("constant"))?;
        constants.resize(bytes, 0);
        let start = constants.as_ptr().expose_provenance() as u64;
        let base = start.next_multiple_of(constant.align);
        let home = |&(id, offset): &(GlobalId, u64)| match module.globals[id].space {
            Space::Local => (id, Home::LocalOffset(offset)),
            _ => (id, Home::Address(base + offset)),
        };
        let homes: FxHashMap<GlobalId, Home> = offsets.iter().map(home).collect();

        for (&id, &home) in &homes {
            let (Home::Address(address), global) = (home, &module.globals[id]) else { continue };
            let (place, data) =
                (&mut constants[(address - start) as usize..], global.data.as_deref().unwrap_or_default());
            place[..data.len()].copy_from_slice(data);
            for relocation in &global.relocations {
                if let Home::Address(target) = homes[&relocation.target] {
                    let pointer = target.wrapping_add_signed(relocation.addend).to_le_bytes();
                    place[relocation.offset as usize..][..pointer.len()].copy_from_slice(&pointer);
                }
            }
        }
        Ok(Self { homes, local_bytes: local.check("local")?, _constants: constants })
    }

    pub fn home(&self, global: GlobalId) -> Home {
        self.homes[&global]
    }
}
