//! The writes that a sub-group's lanes have announced but not made: all announce an access before any makes it.

use std::ops::Range;

#[derive(Default)]
pub(super) struct PendingWrites {
    /// How many work-items run side by side.
    pub lanes: u64,
    /// The site and the local id of the latest access.
    latest: (usize, u64),
    /// Where each write goes, and where its bytes start.
    writes: Vec<(Range<usize>, usize)>,
    bytes: Vec<u8>,
}

impl PendingWrites {
    /// Forgets the writes that must have been made, if this access is the next to be announced.
    pub fn advance(&mut self, site: usize, local_id: u64) {
        let (latest_site, latest_id) = std::mem::replace(&mut self.latest, (site, local_id));
        if site != latest_site || local_id <= latest_id || local_id / self.lanes != latest_id / self.lanes {
            self.writes.clear();
            self.bytes.clear();
        }
    }

    pub fn add(&mut self, address: usize, bytes: impl ExactSizeIterator<Item = u8>) {
        self.writes.push((address..address + bytes.len(), self.bytes.len()));
        self.bytes.extend(bytes);
    }

    /// What the lanes so far leave at an address, if they write there.
    pub fn byte_at(&self, address: usize) -> Option<u8> {
        let (addresses, first) = self.writes.iter().rfind(|(addresses, _)| addresses.contains(&address))?;
        Some(self.bytes[first + (address - addresses.start)])
    }
}
