//! Running a captured launch.
#![allow(unsafe_code)]

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::format::{Capture, StoredArgument, View, malformed};
use crate::command::{NdRange, Queue, QueueMode};
use crate::config::Profile;
use crate::error::Result;
use crate::object::{
    AddressKind, Addressing, Argument, Arguments, Device, Filter, Format, Image, Kernel, Layout, Memory, Pitches,
    Program, Rights, Sampler,
};

pub struct Replay<'a> {
    capture: &'a Capture<'a>,
    pub kernel: Kernel,
    pub range: NdRange,
}

/// Where a debugger should stop: at the capture's finding, or else at the start of the kernel.
pub struct Breakpoint {
    pub path: PathBuf,
    pub line: u32,
    pub work_item: Option<[u64; 3]>,
}

impl Capture<'_> {
    /// That of the device on which it was captured.
    pub fn profile(&self) -> Result<Profile> {
        let Some(keys) = &self.launch.profile else { return Ok(Profile::default()) };
        Profile::from_limits(serde_json::from_str(keys).map_err(malformed)?)
    }

    /// The finding for which it was captured, as that was printed.
    pub fn finding(&self) -> Option<&str> {
        self.launch.fault.as_ref().map(|fault| &fault.text[..])
    }

    pub fn load(&self, device: &Device) -> Result<Replay<'_>> {
        let (launch, program) = (&self.launch, Program::from_binary(device, &self.launch.binary)?);
        program.remember_as_written(launch.files.clone());
        launch.fault.iter().for_each(|fault| program.remember_suspect(fault.work_item));
        let range = NdRange::empty(launch.dimensions)?;
        let range = NdRange { offset: launch.offset, global: launch.global, local: launch.local, ..range };
        Ok(Replay { capture: self, kernel: program.kernel(&launch.kernel)?, range })
    }
}

impl Replay<'_> {
    /// There is none unless the device has a folder for sources, and the capture has their text.
    pub fn breakpoint(&self) -> Option<Breakpoint> {
        let (launch, Kernel { program, .. }) = (&self.capture.launch, &self.kernel);
        let dump = program.device().dump()?;
        let Some(fault) = &launch.fault else {
            let span = program.module().functions[self.kernel.signature().function].span;
            let path = program.source_paths(dump).get(span.file as usize)?.clone()?;
            return Some(Breakpoint { path, line: span.line, work_item: None });
        };
        let path = launch.files.get(fault.file as usize)?.copy_to(dump)?;
        Some(Breakpoint { path, line: fault.line, work_item: Some(fault.work_item) })
    }

    /// Runs the launch on a fresh copy of its memory. The time leaves out the copying, and any compiling ahead of it.
    ///
    /// # Safety
    ///
    /// Unless the device checks it, the kernel must stay within its memory.
    pub unsafe fn run(&self) -> Result<Duration> {
        let device = self.kernel.device();
        let blocks = self.capture.memory.iter().map(|&(bytes, marks)| restore(device, bytes, marks));
        let mut memory = Restored { device, blocks: blocks.collect::<Result<_>>()?, views: Vec::new() };
        let mut arguments = Arguments::new(&self.kernel);
        for (index, stored) in self.capture.launch.arguments.iter().enumerate() {
            arguments.set(&self.kernel, index, memory.argument(stored)?)?;
        }
        // SAFETY: nothing else has the memory, and the caller vouches for the kernel.
        let command = unsafe { self.kernel.launch(device, &arguments, &self.range) }?;
        let (queue, start) = (Queue::new(device, QueueMode::default()), Instant::now());
        queue.run(command, &[]).map(|_| start.elapsed())
    }
}

fn restore(device: &Device, bytes: &[u8], marks: Option<&[u8]>) -> Result<Memory> {
    let memory = Memory::undefined(device, bytes.len())?;
    memory.count_as_written();
    let shadow = memory.shadow().and_then(|shadow| shadow.written_marks(memory.addresses()));
    for (to, from) in [Some((memory.address(), bytes)), shadow.zip(marks)].into_iter().flatten() {
        // SAFETY: the memory is new and of this size, and has a mark for each byte.
        unsafe { to.copy_from_nonoverlapping(from.as_ptr(), from.len()) };
    }
    Ok(memory)
}

struct Restored<'a> {
    device: &'a Device,
    blocks: Vec<Memory>,
    /// Arguments do not keep their memory alive.
    views: Vec<Memory>,
}

impl Restored<'_> {
    fn view(&mut self, view: View) -> Result<Memory> {
        let block = self.blocks.get(view.block).ok_or_else(|| malformed("an argument has no memory"))?;
        let (memory, rights) =
            (block.slice(view.offset, view.size)?, Rights { reads: view.may_be_read, writes: view.may_be_written });
        memory.restrict_kernels(rights);
        self.views.push(memory.clone());
        Ok(memory)
    }

    fn argument(&mut self, stored: &StoredArgument) -> Result<Argument> {
        Ok(match *stored {
            StoredArgument::Bytes(ref bytes) => Argument::Bytes(bytes[..].into()),
            StoredArgument::Null => Argument::NullPointer,
            StoredArgument::Local(size) => Argument::Local(size),
            StoredArgument::Buffer(view) => Argument::Buffer(self.view(view)?.downgrade()),
            StoredArgument::Address(view, offset) => {
                let memory = self.view(view)?;
                memory.whole().restrict_kernels(memory.kernel_rights());
                self.device.publish_address(&memory);
                Argument::Address(memory.address_of(offset, 0)?.expose_provenance(), AddressKind::Shared)
            }
            StoredArgument::Image { view, kind, format: [order, channel_type], extent, pitches: [row, slice] } => {
                let layout = Layout::new(kind, Format::new(order, channel_type)?, extent, self.device.limits())?;
                Argument::Image(Image::new(layout.with_pitches(Pitches { row, slice })?, self.view(view)?)?.downgrade())
            }
            StoredArgument::Sampler(bits) => {
                Argument::Sampler(sampler(bits).ok_or_else(|| malformed("a sampler is not valid"))?)
            }
        })
    }
}

fn sampler(bits: u32) -> Option<Sampler> {
    use Addressing::{Clamp, ClampToEdge, MirroredRepeat, Repeat};
    let filter = if bits & Filter::Linear as u32 == 0 { Filter::Nearest } else { Filter::Linear };
    let with = |addressing| Sampler { normalized_coordinates: bits & 1 != 0, addressing, filter };
    [Addressing::None, ClampToEdge, Clamp, Repeat, MirroredRepeat].map(with).into_iter().find(|it| it.bits() == bits)
}
