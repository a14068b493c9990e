//! Mapping and unmapping, which have work to do only in memory that has a ledger.

use serde_json::json;

use super::Touch;
use crate::Result;
use crate::check::ledger::Mapping;
use crate::graph::{Demand, Work};
use crate::trace::Label;
use crate::transfer::Region;

pub(crate) struct MapCommand {
    pub region: Region,
    pub writes: bool,
    pub unmaps: bool,
}

impl MapCommand {
    fn name(&self) -> &'static str {
        if self.unmaps { "unmap" } else { "map" }
    }
}

impl Work for MapCommand {
    fn demand(&self) -> Demand {
        Demand::Brief
    }

    fn label(&self) -> Label {
        Label { category: "transfer", name: self.name().into(), details: json!({}) }
    }

    fn run(&self) -> Result<()> {
        let Some(ledger) = self.region.memory().ledger() else { return Ok(()) };
        let mapping = Mapping { addresses: self.region.addresses(), writes: self.writes };
        // What the host does with the bytes cannot be seen.
        if self.writes && !self.unmaps {
            self.region.rows().for_each(|row| ledger.mark_written(row));
        }
        if self.unmaps {
            ledger.remove_mapping(&mapping);
        } else {
            ledger.add_mapping(mapping);
        }
        Ok(())
    }

    /// These are the copies that a device with memory of its own would make.
    fn touches(&self) -> Vec<Touch> {
        Vec::from_iter(match (self.writes, self.unmaps) {
            (true, _) => Touch::writing(self.name(), &self.region),
            (false, false) => Touch::reading(self.name(), &self.region),
            (false, true) => None,
        })
    }
}
