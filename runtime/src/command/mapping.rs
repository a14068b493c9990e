//! Mapping and unmapping, which have work to do only in memory that has a shadow or a copy for the host.
#![allow(unsafe_code)]

use std::ptr;

use serde_json::json;

use crate::error::Result;
use crate::object::{Effect, Label, Operation, Region};
use crate::sched::{Demand, Runner, Work};

pub(super) struct MapCommand {
    pub region: Region,
    pub writes: bool,
    pub unmaps: bool,
}

impl MapCommand {
    fn copies(&self) -> bool {
        self.region.has_host_copy() && (self.writes || !self.unmaps)
    }

    fn copy(&self) {
        let (on_device, on_host) = (self.region.address(), self.region.host_address());
        let (from, to) = if self.unmaps { (on_host, on_device) } else { (on_device, on_host) };
        for row in self.region.rows() {
            let offset = row.start - on_device.addr();
            // SAFETY: the row lies within the memory, whose copy is as large and is elsewhere.
            unsafe { ptr::copy_nonoverlapping(from.add(offset), to.add(offset), row.len()) };
        }
    }
}

impl Work for MapCommand {
    fn demand(&self) -> Demand {
        if self.copies() || self.region.memory().two_views().is_some() { Demand::Threads } else { Demand::Brief }
    }

    fn run(&self, _: &mut Runner) -> Result<()> {
        if self.copies() {
            self.copy();
        }
        match self.region.memory().two_views() {
            Some(views) if self.unmaps => views.unmap(self.region.addresses(), self.writes),
            Some(views) => views.map(self.region.addresses()),
            None => {}
        }
        let Some(shadow) = self.region.memory().shadow() else { return Ok(()) };
        if self.unmaps {
            shadow.remove_mapping(self.region.addresses(), self.writes);
            return Ok(());
        }
        // What the host does with the bytes cannot be seen.
        if self.writes {
            self.region.rows().for_each(|row| shadow.mark_written(row));
        }
        shadow.add_mapping(self.region.addresses(), self.writes);
        Ok(())
    }
}

impl Operation for MapCommand {
    fn label(&self) -> Label {
        let name = if self.unmaps { "unmap" } else { "map" };
        Label { category: "transfer", name: name.into(), details: json!({}) }
    }

    fn effect(&self) -> Effect<'_> {
        let (region, writes) = (&self.region, self.writes);
        if self.unmaps { Effect::Unmap { region, writes } } else { Effect::Map { region, writes } }
    }
}
