//! The parts of one object that the host has mapped.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use ferrocl_runtime::{Command, Region};

use crate::prelude::*;

#[derive(Default)]
pub(crate) struct Mappings(Mutex<Live>);

#[derive(Default)]
struct Live {
    regions: BTreeMap<Key, Region>,
    /// Those for writing, by [`magnitude`]. One that overlaps a region starts only so far before it as that allows.
    writable: BTreeSet<(u32, Key)>,
    next_serial: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    address: usize,
    writes: bool,
    serial: u64,
}

impl Key {
    fn first_at(address: usize) -> Self {
        Self { address, writes: false, serial: 0 }
    }
}

/// Whether two mappings for writing may have a byte in common.
#[derive(PartialEq, Eq)]
pub(crate) enum Overlap {
    Allowed,
    Refused,
}

/// The region spans at most 2 to the power of this many bytes.
fn magnitude(region: &Region) -> u32 {
    region.addresses().len().next_power_of_two().ilog2()
}

impl Live {
    /// The mappings for writing that are near enough to overlap the region.
    fn writable_near(&self, region: &Region) -> impl Iterator<Item = &Region> {
        let addresses = region.addresses();
        let of_magnitude = move |magnitude: u32| {
            let earliest = addresses.start.saturating_sub(1 << magnitude);
            self.writable.range((magnitude, Key::first_at(earliest))..(magnitude, Key::first_at(addresses.end)))
        };
        let magnitudes = self.writable.first().zip(self.writable.last()).map(|(least, most)| least.0..=most.0);
        magnitudes.into_iter().flatten().flat_map(of_magnitude).map(|(_, key)| &self.regions[key])
    }

    fn insert(&mut self, region: Region, writes: bool) -> Key {
        let key = Key { address: region.address().addr(), writes, serial: self.next_serial };
        self.next_serial += 1;
        self.writable.extend(writes.then_some((magnitude(&region), key)));
        self.regions.insert(key, region);
        key
    }

    fn remove(&mut self, key: Key) -> Option<Region> {
        self.regions.remove(&key).inspect(|region| _ = self.writable.remove(&(magnitude(region), key)))
    }
}

impl Mappings {
    pub fn count(&self) -> cl_uint {
        lock(&self.0).regions.len() as cl_uint
    }

    /// `submit` enqueues the command. If it fails, nothing is mapped.
    pub fn map(
        &self,
        region: Region,
        writes: bool,
        overlap: Overlap,
        submit: impl FnOnce(Command) -> Result<()>,
    ) -> Result<()> {
        let command = Command::map(region.clone(), writes);
        let mut live = lock(&self.0);
        let clashes =
            writes && overlap == Overlap::Refused && live.writable_near(&region).any(|other| other.overlaps(&region));
        ensure!(!clashes, InvalidOperation, "a part of the region is mapped for writing already");
        let key = live.insert(region, writes);
        drop(live);
        submit(command).inspect_err(|_| _ = lock(&self.0).remove(key))
    }

    /// Of several mappings at one address, the one for writing goes first, since nothing tells them apart.
    pub fn unmap(&self, pointer: *mut c_void) -> Option<Command> {
        let (mut live, address) = (lock(&self.0), pointer.addr());
        let last = Key { address, writes: true, serial: u64::MAX };
        let (&key, _) = live.regions.range(Key::first_at(address)..=last).next_back()?;
        // The application may release the object now, and still write through the pointer until this command's turn.
        Some(Command::unmap(live.remove(key)?, key.writes))
    }
}

#[cfg(test)]
mod tests {
    use ferrocl_runtime::{Config, Device, Memory};

    use super::*;

    #[test]
    fn a_new_mapping_is_compared_with_its_neighbours_and_not_with_all() {
        let memory = Memory::new(&Device::new(Config::default()), 4 << 20).unwrap();
        let region = |offset, size| Region::linear(&memory, offset, size).unwrap();
        let mut live = Live::default();
        live.insert(region(0, 1 << 20), true);
        for offset in (1 << 20..).step_by(48).take(20_000) {
            assert!(live.writable_near(&region(offset, 48)).count() <= 2);
            live.insert(region(offset, 48), true);
        }
        for byte in [0, (1 << 20) - 1, 1 << 20, (1 << 20) + 48 * 20_000 - 1] {
            assert_eq!(live.writable_near(&region(byte, 1)).filter(|it| it.overlaps(&region(byte, 1))).count(), 1);
        }
    }
}
