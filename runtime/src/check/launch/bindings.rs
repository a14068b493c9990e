//! What each of a kernel's objects stands for in one launch.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use ferrocl_codegen::check::{Home, Instrumented, Usage, named_object, pointer_to};
use ferrocl_codegen::{self as codegen, Executable};

use crate::device::Device;
use crate::kernel::{Argument, Arguments};
use crate::limits::SvmCapability;
use crate::memory::Memory;
use crate::{Result, os};

/// More than any address.
const SYSTEM_BYTES: usize = 1 << 62;

pub(super) struct Bindings {
    /// Those of the kernel, and then those that only an address can lead to.
    pub objects: Vec<Binding>,
    pub images: Vec<Image>,
    /// The bytes of each argument, as the rewritten kernel takes it.
    pub arguments: Vec<Vec<u8>>,
    /// All `local` objects together, padded to a place where an arena can start.
    pub local_bytes: usize,
    /// The objects whose pointers are addresses.
    by_address: BTreeMap<u64, usize>,
    /// The object for any other address, if the device shares all of the process's memory.
    system: Option<usize>,
    /// The last address in the page that such an access was last found to be in.
    mapped_page: AtomicU64,
}

pub(super) struct Binding {
    pub storage: Storage,
    pub size: usize,
    /// The kernel's pointer to the first byte.
    pub origin: u64,
    pub usage: Usage,
}

pub(super) enum Storage {
    Null,
    Buffer {
        memory: Memory,
        argument: Option<usize>,
    },
    Constant {
        address: usize,
    },
    /// One of the program's own, outside functions.
    Variable {
        address: usize,
    },
    /// All of the process's memory.
    System,
    Local {
        offset: usize,
    },
    Frame {
        offset: usize,
    },
}

pub(super) struct Image {
    pub argument: usize,
    pub descriptor: usize,
    pub extent: [usize; 3],
}

impl Binding {
    pub fn memory(&self) -> Option<&Memory> {
        match &self.storage {
            Storage::Buffer { memory, .. } => Some(memory),
            _ => None,
        }
    }
}

impl Bindings {
    pub fn new(
        device: &Device,
        code: &Instrumented,
        arguments: &Arguments,
        bound: &[codegen::Argument],
    ) -> Result<Self> {
        let mut bindings = Self {
            objects: Vec::new(),
            images: arguments.values.iter().enumerate().filter_map(image).collect(),
            arguments: bound.iter().map(plain_bytes).collect(),
            local_bytes: 0,
            by_address: BTreeMap::new(),
            system: None,
            mapped_page: AtomicU64::new(0),
        };
        for (index, object) in code.objects.iter().enumerate() {
            let mut origin = pointer_to(index);
            let (storage, size) = match object.home {
                Home::Nowhere => (Storage::Null, 0),
                Home::Argument(argument) => bindings.bind_argument(device, &mut origin, argument, arguments)?,
                Home::Constant(ref bytes) => {
                    (Storage::Constant { address: bytes.as_ptr().expose_provenance() }, bytes.len())
                }
                Home::Program { address, bytes } => {
                    origin = address;
                    (Storage::Variable { address: address as usize }, bytes as usize)
                }
                Home::Local { bytes } => bindings.place_local(bytes as usize),
                Home::Frame { offset, bytes } => (Storage::Frame { offset: offset as usize }, bytes as usize),
            };
            bindings.objects.push(Binding { storage, size, origin, usage: object.usage });
        }
        if let Some(usage) = code.foreign_usage {
            bindings.bind_foreign(device, usage)?;
        }
        bindings.local_bytes = bindings.local_bytes.next_multiple_of(Executable::ARENA_ALIGNMENT);
        Ok(bindings)
    }

    /// The object of an access at `address` through a pointer that was derived from the address `origin`.
    pub fn locate(&self, origin: u64, address: u64) -> usize {
        let nearest = self.by_address.range(..=origin).next_back().map(|(_, &object)| object);
        // A pointer may be just past its object.
        let known = nearest.filter(|&object| origin - self.objects[object].origin <= self.objects[object].size as u64);
        known.or_else(|| self.system.filter(|_| self.is_mapped(address))).unwrap_or(0)
    }

    fn is_mapped(&self, address: u64) -> bool {
        const SMALLEST_PAGE: u64 = 4096;
        let page = address | (SMALLEST_PAGE - 1);
        let is_mapped = self.mapped_page.load(Relaxed) == page || os::is_mapped(address as usize);
        if is_mapped {
            self.mapped_page.store(page, Relaxed);
        }
        is_mapped
    }

    /// Changes `origin` where the kernel is to see something other than the object's number.
    fn bind_argument(
        &mut self,
        device: &Device,
        origin: &mut u64,
        index: usize,
        all: &Arguments,
    ) -> Result<(Storage, usize)> {
        let (book, argument) = (device.address_book(), Some(index));
        let (mut pointer, mut bound) = (None, (Storage::Null, 0));
        match all.values[index] {
            Some(Argument::Local(size)) => bound = self.place_local(size),
            Some(Argument::Buffer(ref buffer)) if let Some(memory) = buffer.upgrade() => {
                let (addresses, memory) = (memory.addresses(), memory.shared_with(device)?);
                // A kernel may ask whether two of its arguments are the same buffer.
                let is_twin = |other: &&Binding| other.memory().map(Memory::addresses).as_ref() == Some(&addresses);
                *origin = match book.find(addresses.start) {
                    Some(_) => addresses.start as u64,
                    None => self.objects.iter().find(is_twin).map_or(*origin, |twin| twin.origin),
                };
                bound = (Storage::Buffer { memory, argument }, addresses.len());
            }
            Some(Argument::Address(address, _)) => {
                (pointer, *origin) = (Some(address as u64), 0);
                if let Some(memory) = book.find(address) {
                    let (addresses, memory) = (memory.addresses(), memory.shared_with(device)?);
                    (*origin, bound) =
                        (addresses.start as u64, (Storage::Buffer { memory, argument }, addresses.len()));
                } else if device.limits().has_svm(SvmCapability::FineGrainSystem) && os::is_mapped(address) {
                    bound = (Storage::System, SYSTEM_BYTES);
                }
            }
            _ => *origin = 0,
        }
        self.arguments[index] = pointer.unwrap_or(*origin).to_le_bytes().into();
        Ok(bound)
    }

    /// Adds all that the kernel might find an address of, and lists what it knows by address.
    fn bind_foreign(&mut self, device: &Device, usage: Usage) -> Result<()> {
        for (object, binding) in self.objects.iter().enumerate() {
            let is_whole = match &binding.storage {
                Storage::Buffer { memory, .. } => memory.size() == memory.whole().size(),
                storage => matches!(storage, Storage::Variable { .. }),
            };
            if is_whole && named_object(binding.origin).is_none() {
                self.by_address.entry(binding.origin).or_insert(object);
            }
        }
        for memory in device.address_book().all() {
            let (origin, size) = (memory.addresses().start as u64, memory.size());
            if let Entry::Vacant(entry) = self.by_address.entry(origin) {
                entry.insert(self.objects.len());
                let storage = Storage::Buffer { memory: memory.shared_with(device)?, argument: None };
                self.objects.push(Binding { storage, size, origin, usage });
            }
        }
        if device.limits().has_svm(SvmCapability::FineGrainSystem) {
            self.system = Some(self.objects.len());
            self.objects.push(Binding { storage: Storage::System, size: SYSTEM_BYTES, origin: 0, usage });
        }
        Ok(())
    }

    fn place_local(&mut self, size: usize) -> (Storage, usize) {
        let offset = self.local_bytes.next_multiple_of(crate::limits::MEMORY_ALIGNMENT);
        self.local_bytes = offset + size;
        (Storage::Local { offset }, size)
    }
}

fn image((argument, given): (usize, &Option<Argument>)) -> Option<Image> {
    let Some(Argument::Image(image)) = given else { return None };
    Some(Image { argument, descriptor: image.descriptor, extent: image.extent })
}

/// Pointers are null until they are bound.
fn plain_bytes(argument: &codegen::Argument) -> Vec<u8> {
    match *argument {
        codegen::Argument::Bytes(bytes) => bytes.into(),
        codegen::Argument::Image { descriptor, .. } => descriptor.to_le_bytes().into(),
        codegen::Argument::Sampler(bits) => bits.to_le_bytes().into(),
        codegen::Argument::Buffer { .. } | codegen::Argument::Local { .. } => 0u64.to_le_bytes().into(),
    }
}
