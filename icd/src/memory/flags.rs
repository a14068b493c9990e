//! The flags of memory objects: which go together, which are inherited, and what they allow.

use crate::abi::HostPointer;
use crate::prelude::*;

pub(crate) const KERNEL_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const STORAGE: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// A valid set of flags.
#[derive(Clone, Copy)]
pub(crate) struct Flags(cl_mem_flags);

impl Flags {
    pub fn new(bits: cl_mem_flags) -> Result<Self> {
        ensure!(
            bits & !(KERNEL_ACCESS | HOST_ACCESS | STORAGE) == 0,
            InvalidValue,
            "{bits:#x} has unknown memory flags"
        );
        let exclusive = [
            KERNEL_ACCESS,
            HOST_ACCESS,
            CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR,
            CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR,
        ];
        if let Some(clash) = exclusive.into_iter().map(|group| bits & group).find(|chosen| chosen.count_ones() > 1) {
            return Err(error!(InvalidValue, "the memory flags {clash:#x} exclude each other"));
        }
        Ok(Self(bits))
    }

    /// The flags of an object made from one with these flags. It may narrow access, and inherits the rest.
    pub fn derive(self, bits: cl_mem_flags) -> Result<Self> {
        let asked = Self::new(bits)?;
        ensure!(!asked.has(STORAGE), InvalidValue, "an object that shares another's memory takes no host pointer flag");
        let inherited = |group| if asked.has(group) { 0 } else { self.0 & group };
        let derived = Self(bits | inherited(KERNEL_ACCESS) | inherited(HOST_ACCESS) | inherited(STORAGE));
        let rights = [Self::kernel_reads, Self::kernel_writes, Self::host_reads, Self::host_writes];
        let is_narrower = rights.iter().all(|allows| allows(self) || !allows(derived));
        ensure!(is_narrower, InvalidValue, "the flags {bits:#x} allow access that the parent's, {:#x}, do not", self.0);
        Ok(derived)
    }

    pub fn bits(self) -> cl_mem_flags {
        self.0
    }

    /// Whether any of the given flags is set.
    pub fn has(self, flags: cl_mem_flags) -> bool {
        self.0 & flags != 0
    }

    pub fn kernel_reads(self) -> bool {
        !self.has(CL_MEM_WRITE_ONLY)
    }

    pub fn kernel_writes(self) -> bool {
        !self.has(CL_MEM_READ_ONLY)
    }

    fn host_reads(self) -> bool {
        !self.has(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)
    }

    fn host_writes(self) -> bool {
        !self.has(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)
    }

    pub fn require_host_read(self) -> Result<()> {
        ensure!(self.host_reads(), InvalidOperation, "the memory object's flags forbid the host to read it");
        Ok(())
    }

    pub fn require_host_write(self) -> Result<()> {
        ensure!(self.host_writes(), InvalidOperation, "the memory object's flags forbid the host to write it");
        Ok(())
    }

    pub fn check_host_pointer(self, host: HostPointer) -> Result<()> {
        let agree = host.is_null() != self.has(CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR);
        ensure!(
            agree,
            InvalidHostPtr,
            "a host pointer goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and only those"
        );
        Ok(())
    }
}
