//! What each of a kernel's objects stands for in one launch.

use ferrocl_codegen::check::{Home, Instrumented, Usage, named_object, pointer_to};
use ferrocl_codegen::{self as codegen, Executable};
use ferrocl_ir::Space;

use super::directory::Directory;
use crate::config::SvmCapability;
use crate::error::Result;
use crate::object::{Argument, Arguments, Device, Freed, Kernel, Layout, Memory, Program, WeakImage};

pub(super) struct Bindings {
    /// Those of the kernel, and then those that only an address can lead to.
    pub objects: Vec<Binding>,
    pub images: Vec<Image>,
    /// The bytes of each argument, as the rewritten kernel takes it.
    pub arguments: Vec<Vec<u8>>,
    /// All `local` objects together, padded to a place where an arena can start.
    pub local_bytes: usize,
    pub directory: Directory,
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
    Freed {
        _hold: Freed,
    },
    /// All of the process's memory. No access fits it, so each is judged by the monitor.
    System,
    Local {
        offset: usize,
    },
    Frame {
        offset: usize,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Image {
    pub argument: usize,
    pub descriptor: usize,
    pub layout: Layout,
    /// The object that has its memory.
    pub object: usize,
}

impl Binding {
    pub fn memory(&self) -> Option<&Memory> {
        match &self.storage {
            Storage::Buffer { memory, .. } => Some(memory),
            _ => None,
        }
    }
}

impl Storage {
    fn of_program(space: Space, address: u64) -> Self {
        let address = address as usize;
        if space == Space::Constant { Self::Constant { address } } else { Self::Variable { address } }
    }
}

impl Bindings {
    pub fn new(
        kernel: &Kernel,
        code: &Instrumented,
        arguments: &Arguments,
        bound: &[codegen::Argument],
    ) -> Result<Self> {
        let (program, device) = (&kernel.program, kernel.device());
        let mut bindings = Self {
            objects: Vec::new(),
            images: Vec::new(),
            arguments: bound.iter().map(plain_bytes).collect(),
            local_bytes: 0,
            directory: Directory::default(),
        };
        if may_save_pointers(code) {
            publish_buffers(device, arguments);
        }
        for (index, object) in code.objects.iter().enumerate() {
            if let Home::Argument(argument) = object.home
                && let Some(Argument::Image(image)) = &arguments.values[argument]
            {
                // A sub-group may write a block of it, which is not followed.
                if object.usage.may_be_written && kernel.entry().footprint.uses_sub_groups {
                    image.memory.upgrade().expect("the launch holds it").count_as_written();
                }
                bindings.bind_image(device, argument, image, object.usage.may_be_written)?;
                continue;
            }
            let mut origin = pointer_to(index);
            let (storage, size) = match object.home {
                Home::Nowhere => (Storage::Null, 0),
                Home::Argument(argument) => bindings.bind_argument(device, &mut origin, argument, arguments)?,
                Home::Constant(ref bytes) => {
                    (Storage::Constant { address: bytes.as_ptr().expose_provenance() }, bytes.len())
                }
                Home::Program { address, bytes } => {
                    origin = address;
                    (Storage::of_program(object.space, address), bytes as usize)
                }
                Home::Local { bytes } => bindings.place_local(bytes as usize),
                Home::Frame { offset, bytes } => (Storage::Frame { offset: offset as usize }, bytes as usize),
            };
            let binding = Binding { storage, size, origin, usage: object.usage };
            if named_object(origin).is_none() {
                bindings.directory.add(index, &binding);
            }
            bindings.objects.push(binding);
        }
        if let Some(usage) = code.foreign_usage {
            bindings.bind_foreign(program, usage)?;
        }
        if shares_system(device) {
            bindings.directory.system = Some(bindings.objects.len());
            bindings.objects.push(Binding { storage: Storage::System, size: 0, origin: 0, usage: Usage::NONE });
        }
        bindings.local_bytes = bindings.local_bytes.next_multiple_of(Executable::ARENA_ALIGNMENT);
        Ok(bindings)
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
                *origin = match book.has(&memory) {
                    true => addresses.start as u64,
                    false => self.objects.iter().find(is_twin).map_or(*origin, |twin| twin.origin),
                };
                bound = (Storage::Buffer { memory, argument }, addresses.len());
            }
            Some(Argument::Address(address @ 1.., kind)) => {
                (pointer, *origin) = (Some(address as u64), 0);
                let is_target = |freed: &Freed| (freed.addresses.start..=freed.addresses.end).contains(&address);
                if let Some(memory) = book.find(address, kind) {
                    let (addresses, memory) = (memory.addresses(), memory.shared_with(device)?);
                    (*origin, bound) =
                        (addresses.start as u64, (Storage::Buffer { memory, argument }, addresses.len()));
                } else if let Some(freed) = book.freed().into_iter().find(is_target) {
                    let addresses = freed.addresses.clone();
                    (*origin, bound) = (addresses.start as u64, (Storage::Freed { _hold: freed }, addresses.len()));
                } else if shares_system(device) {
                    (*origin, bound) = (address as u64, (Storage::System, 0));
                }
            }
            _ => *origin = 0,
        }
        self.arguments[index] = pointer.unwrap_or(*origin).to_le_bytes().into();
        Ok(bound)
    }

    /// No pointer leads to its object, but races and marks are found through that as they are for a buffer.
    fn bind_image(&mut self, device: &Device, argument: usize, image: &WeakImage, may_be_written: bool) -> Result<()> {
        let (object, WeakImage { descriptor, layout, .. }) = (self.objects.len(), image);
        self.images.push(Image { argument, descriptor: *descriptor, layout: *layout, object });
        let memory = image.memory.upgrade().expect("the launch holds it").shared_with(device)?;
        let usage = Usage { may_be_written, grain: 1 << layout.format().element_size().trailing_zeros() };
        let storage = Storage::Buffer { memory, argument: Some(argument) };
        self.objects.push(Binding { storage, size: 0, origin: pointer_to(object), usage });
        Ok(())
    }

    /// Adds all else that the kernel might find an address of.
    fn bind_foreign(&mut self, program: &Program, usage: Usage) -> Result<()> {
        let (device, book) = (program.device(), program.device().address_book());
        let mut add = |storage, origin, size| {
            let binding = Binding { storage, size, origin, usage };
            if self.directory.add(self.objects.len(), &binding) {
                self.objects.push(binding);
            }
        };
        for (global, address) in program.module().globals.values().filter_map(|it| Some((it, it.address?))) {
            add(Storage::of_program(global.space, address), address, global.bytes as usize);
        }
        for memory in book.all() {
            let (addresses, memory) = (memory.addresses(), memory.shared_with(device)?);
            add(Storage::Buffer { memory, argument: None }, addresses.start as u64, addresses.len());
        }
        for freed in book.freed() {
            let addresses = freed.addresses.clone();
            add(Storage::Freed { _hold: freed }, addresses.start as u64, addresses.len());
        }
        Ok(())
    }

    fn place_local(&mut self, size: usize) -> (Storage, usize) {
        let offset = self.local_bytes.next_multiple_of(crate::config::MEMORY_ALIGNMENT);
        self.local_bytes = offset + size;
        (Storage::Local { offset }, size)
    }
}

fn shares_system(device: &Device) -> bool {
    device.limits().has_svm(SvmCapability::FineGrainSystem)
}

/// Whether the kernel may leave a pointer in one of the program's variables, where a later launch finds it.
fn may_save_pointers(code: &Instrumented) -> bool {
    let has_room = |home: &Home| matches!(*home, Home::Program { bytes, .. } if bytes >= size_of::<u64>() as u64);
    code.objects.iter().any(|it| it.space == Space::Global && it.usage.may_be_written && has_room(&it.home))
}

/// From now on, kernels see these buffers' addresses in place of numbers that last for one launch.
fn publish_buffers(device: &Device, arguments: &Arguments) {
    for argument in arguments.values.iter().flatten() {
        if let Argument::Buffer(buffer) = argument {
            buffer.upgrade().inspect(|memory| device.publish_address(memory));
        }
    }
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
