//! The memory that kernels can reach by its address alone: shared virtual memory, and buffers with a device address.

use std::collections::BTreeMap;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use crate::device::Device;
use crate::memory::{Memory, WeakMemory};

/// Where memory starts, and what tells it from other memory that starts there, as two buffers over one host pointer do.
type Key = (usize, usize);
type Entries = BTreeMap<Key, WeakMemory>;

/// It keeps nothing alive. Memory strikes itself off when it dies, so none may be dropped while the lock is held.
#[derive(Default)]
pub(crate) struct AddressBook(RwLock<Entries>);

impl AddressBook {
    fn read(&self) -> RwLockReadGuard<'_, Entries> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, Entries> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// The memory that `address` points into, or just past the end of.
    pub fn find(&self, address: usize) -> Option<Memory> {
        let nearest = self.read().range(..=(address, usize::MAX)).next_back()?.1.upgrade();
        nearest.filter(|memory| address <= memory.addresses().end)
    }

    /// In the order of their addresses.
    pub fn all(&self) -> Vec<Memory> {
        self.read().values().filter_map(WeakMemory::upgrade).collect()
    }
}

impl Device {
    /// Lets kernels reach the whole allocation that `memory` is a part of by address, for as long as it lives.
    pub fn publish_address(&self, memory: &Memory) {
        let memory = memory.whole();
        let key = (memory.address().expose_provenance(), memory.identity());
        if self.address_book().write().insert(key, memory.downgrade()).is_none() {
            let device = self.clone();
            memory.destructors().push(move || _ = device.address_book().write().remove(&key));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Config;

    #[test]
    fn an_allocation_is_found_from_its_start_to_its_end_until_it_dies() {
        let device = Device::new(Config::default());
        let [published, private] = [100, 100].map(|size| Memory::new(&device, size).unwrap());
        device.partition(1).publish_address(&published.slice(10, 20).unwrap());
        device.publish_address(&published);
        let (book, all) = (device.address_book(), published.addresses());
        let find = |address| book.find(address).map(|memory| memory.addresses());
        assert_eq!([all.start, all.end].map(find), [Some(all.clone()), Some(all.clone())]);
        assert_eq!([all.start - 1, all.end + 1, private.address().addr()].map(find), [None, None, None]);
        assert_eq!(book.all().len(), 1);
        drop(published);
        assert!(book.read().is_empty());
    }
}
