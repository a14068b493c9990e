//! The parts of one object that the host has mapped.

use std::sync::Mutex;

use ferrocl_runtime::{Command, Region};

use crate::prelude::*;

#[derive(Default)]
pub(crate) struct Mappings(Mutex<Vec<Mapping>>);

struct Mapping {
    region: Region,
    writes: bool,
}

/// Whether two mappings for writing may have a byte in common.
#[derive(PartialEq, Eq)]
pub(crate) enum Overlap {
    Allowed,
    Refused,
}

impl Mappings {
    pub fn count(&self) -> cl_uint {
        lock(&self.0).len() as cl_uint
    }

    /// `submit` enqueues the command. If it fails, nothing is mapped.
    pub fn map(
        &self,
        region: Region,
        writes: bool,
        overlap: Overlap,
        submit: impl FnOnce(Command) -> Result<()>,
    ) -> Result<()> {
        let (pointer, command) = (region.address().cast(), Command::map(region.clone(), writes));
        self.add(Mapping { region, writes }, overlap)?;
        submit(command).inspect_err(|_| _ = self.unmap(pointer))
    }

    fn add(&self, new: Mapping, overlap: Overlap) -> Result<()> {
        let mut mappings = lock(&self.0);
        let clashes = || new.writes && mappings.iter().any(|old| old.writes && old.region.overlaps(&new.region));
        ensure!(
            overlap == Overlap::Allowed || !clashes(),
            InvalidOperation,
            "a part of the region is mapped for writing already"
        );
        mappings.push(new);
        Ok(())
    }

    /// Of several mappings at one address, the one for writing goes first, since nothing tells them apart.
    pub fn unmap(&self, pointer: *mut c_void) -> Option<Command> {
        let mut mappings = lock(&self.0);
        let matching = mappings.iter().enumerate().filter(|(_, mapping)| mapping.region.address() == pointer.cast());
        let (index, _) = matching.max_by_key(|(_, mapping)| mapping.writes)?;
        let Mapping { region, writes } = mappings.swap_remove(index);
        // The application may release the object now, and still write through the pointer until this command's turn.
        Some(Command::unmap(region, writes))
    }
}
