//! What each of a kernel's objects stands for in one launch.

use std::ops::Range;

use ferrocl_codegen::check::{Home, Instrumented, pointer_to};
use ferrocl_codegen::{self as codegen, Executable};

use crate::Result;
use crate::device::Device;
use crate::kernel::{Argument, Arguments};
use crate::memory::Memory;

pub(super) struct Bindings {
    pub objects: Vec<Binding>,
    pub images: Vec<Image>,
    /// The bytes of each argument, as the rewritten kernel takes it.
    pub arguments: Vec<Vec<u8>>,
    /// All `local` objects together, padded to a place where an arena can start.
    pub local_bytes: usize,
}

pub(super) struct Binding {
    pub storage: Storage,
    pub size: usize,
}

pub(super) enum Storage {
    Null,
    Buffer { memory: Memory, argument: usize },
    Constant { address: usize },
    Local { offset: usize },
    Frame { offset: usize },
}

pub(super) struct Image {
    pub argument: usize,
    pub descriptor: usize,
    pub extent: [usize; 3],
}

impl Binding {
    const NULL: Self = Self { storage: Storage::Null, size: 0 };

    pub fn memory(&self) -> Option<&Memory> {
        match &self.storage {
            Storage::Buffer { memory, .. } => Some(memory),
            _ => None,
        }
    }

    fn addresses(&self) -> Option<Range<usize>> {
        self.memory().map(Memory::addresses)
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
        };
        for (index, object) in code.objects.iter().enumerate() {
            let binding = match object.home {
                Home::Nowhere => Binding::NULL,
                Home::Argument(argument) => bindings.bind_argument(device, index, argument, arguments)?,
                Home::Constant(ref bytes) => {
                    let address = bytes.as_ptr().expose_provenance();
                    Binding { storage: Storage::Constant { address }, size: bytes.len() }
                }
                Home::Local { bytes } => bindings.place_local(bytes as usize),
                Home::Frame { offset, bytes } => {
                    Binding { storage: Storage::Frame { offset: offset as usize }, size: bytes as usize }
                }
            };
            bindings.objects.push(binding);
        }
        bindings.local_bytes = bindings.local_bytes.next_multiple_of(Executable::ARENA_ALIGNMENT);
        Ok(bindings)
    }

    fn bind_argument(&mut self, device: &Device, object: usize, argument: usize, all: &Arguments) -> Result<Binding> {
        let binding = match &all.values[argument] {
            Some(Argument::Local(size)) => self.place_local(*size),
            Some(Argument::Buffer(buffer)) if let Some(memory) = buffer.upgrade() => {
                let memory = memory.shared_with(device)?;
                Binding { size: memory.size(), storage: Storage::Buffer { memory, argument } }
            }
            _ => return Ok(Binding::NULL),
        };
        // A kernel may ask whether two of its arguments are the same buffer.
        let is_twin = |other: &Binding| binding.memory().is_some() && other.addresses() == binding.addresses();
        let named = self.objects.iter().position(is_twin).unwrap_or(object);
        self.arguments[argument] = pointer_to(named).to_le_bytes().into();
        Ok(binding)
    }

    fn place_local(&mut self, size: usize) -> Binding {
        let offset = self.local_bytes.next_multiple_of(crate::limits::MEMORY_ALIGNMENT);
        self.local_bytes = offset + size;
        Binding { storage: Storage::Local { offset }, size }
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
