//! The memory that kernels can reach by its address alone: shared virtual memory, and buffers with a device address.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::sync::Arc;

use crate::object::{AddressKind, Device, Loan, Memory, WeakMemory};
use crate::os::{Allocation, ForkSafeLock};

/// How many freed allocations are kept from being used again, and how many bytes all but the latest may have.
const MAX_FREED: usize = 64;
const MAX_FREED_BYTES: usize = 64 << 20;

/// Where memory starts, and what tells it from other memory that starts there, as two buffers over one host pointer do.
type Key = (usize, usize);

#[derive(Default)]
pub(crate) struct AddressBook {
    /// It keeps nothing alive. Memory strikes itself off when it dies, so none may be dropped while the lock is held.
    live: ForkSafeLock<BTreeMap<Key, WeakMemory>>,
    /// The latest comes first.
    freed: ForkSafeLock<VecDeque<Freed>>,
}

/// Memory that has died on a device that checks bounds. For as long as this lives, no valid pointer leads there.
#[derive(Clone)]
pub(crate) struct Freed {
    pub addresses: Range<usize>,
    _allocation: Arc<Allocation>,
}

fn key(whole: &Memory) -> Key {
    (whole.address().expose_provenance(), whole.identity())
}

impl AddressBook {
    /// The memory that `address` points into, or just past the end of. A shared pointer to the application's own bytes
    /// is to all that lies around them too, whichever buffers have been made there.
    pub fn find(&self, address: usize, kind: AddressKind) -> Option<Memory> {
        let nearest = self.live.read(|live| live.range(..=(address, usize::MAX)).next_back()?.1.upgrade())?;
        let is_of_kind = kind == AddressKind::Device || nearest.allocation().is_some();
        (is_of_kind && address <= nearest.addresses().end).then_some(nearest)
    }

    pub fn has(&self, memory: &Memory) -> bool {
        self.live.read(|live| live.contains_key(&key(memory.whole())))
    }

    /// In the order of their addresses.
    pub fn all(&self) -> Vec<Memory> {
        self.live.read(|live| live.values().filter_map(WeakMemory::upgrade).collect())
    }

    pub fn freed(&self) -> Vec<Freed> {
        self.freed.read(|freed| freed.iter().cloned().collect())
    }

    fn remember(&self, latest: Freed) {
        self.freed.write(|freed| {
            freed.truncate(MAX_FREED - 1);
            while freed.iter().map(|earlier| earlier.addresses.len()).sum::<usize>() > MAX_FREED_BYTES {
                freed.pop_back();
            }
            freed.push_front(latest);
        });
    }
}

impl Device {
    /// For kernels that are given `buffers`. If they follow stored pointers, any shared memory may be theirs to use.
    pub(crate) fn lend_to_kernels(&self, buffers: &[Memory], follow_stored_pointers: bool) -> Vec<Loan> {
        if self.limits().host_unified_memory {
            return Vec::new();
        }
        let shared = if follow_stored_pointers { &self.address_book().all() } else { buffers };
        shared.iter().filter_map(Memory::lend).collect()
    }

    /// Lets kernels reach the whole allocation that `memory` is a part of by address, for as long as it lives.
    pub fn publish_address(&self, memory: &Memory) {
        let (memory, key) = (memory.whole(), key(memory.whole()));
        if self.address_book().live.write(|live| live.insert(key, memory.downgrade())).is_none() {
            let (device, allocation) = (self.clone(), memory.allocation().filter(|_| self.config().checks.bounds));
            let freed = allocation.map(|it| Freed { addresses: memory.addresses(), _allocation: it.clone() });
            memory.destructors().push(move || {
                freed.into_iter().for_each(|freed| device.address_book().remember(freed));
                device.address_book().live.write(|live| live.remove(&key));
            });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    #[test]
    fn an_allocation_is_found_from_its_start_to_its_end_until_it_dies() {
        let device = Device::new(Config::default());
        let [published, private] = [100, 100].map(|size| Memory::new(&device, size).unwrap());
        device.partition(&[1])[0].publish_address(&published.slice(10, 20).unwrap());
        device.publish_address(&published);
        let (book, all) = (device.address_book(), published.addresses());
        let find = |address| book.find(address, AddressKind::Shared).map(|memory| memory.addresses());
        assert_eq!([all.start, all.end].map(find), [Some(all.clone()), Some(all.clone())]);
        assert_eq!([all.start - 1, all.end + 1, private.address().addr()].map(find), [None, None, None]);
        assert_eq!(book.all().len(), 1);
        drop(published);
        assert!(book.live.read(BTreeMap::is_empty) && book.freed().is_empty());
    }

    #[test]
    fn freed_memory_is_kept_within_limits() {
        let device = Device::new(Config { checks: "bounds".parse().unwrap(), ..Config::default() });
        let free = |size| {
            device.publish_address(&Memory::new(&device, size).unwrap());
            device.address_book().freed().len()
        };
        assert_eq!((0..2 * MAX_FREED).map(|_| free(8)).max(), Some(MAX_FREED));
        assert_eq!([free(MAX_FREED_BYTES + 1), free(8)], [MAX_FREED, 1]);
    }
}
