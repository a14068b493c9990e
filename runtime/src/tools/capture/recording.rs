//! A launch from when it is enqueued until it may have to be saved.
#![allow(unsafe_code)]

use std::ops::Range;
use std::path::PathBuf;
use std::ptr;
use std::sync::OnceLock;

use ferrocl_ir::Space;

use super::format::{StoredArgument, StoredBlock, StoredFault, StoredLaunch, View};
use crate::config::MEMORY_ALIGNMENT;
use crate::object::{Argument, Arguments, Kernel, Memory, Pitches, Rights, Shape};
use crate::os;

/// Why a launch cannot be captured.
type Obstacle = &'static str;

const STORED_POINTERS: Obstacle = "it reaches memory through stored pointers";

pub(crate) struct Recording {
    kernel: Kernel,
    shape: Shape,
    arguments: Result<Vec<StoredArgument>, Obstacle>,
    blocks: Vec<Block>,
    snapshot: OnceLock<Result<Vec<Contents>, Obstacle>>,
    saved: OnceLock<Option<PathBuf>>,
}

struct Block {
    allocation: Memory,
    /// From the first byte that an argument has to the last, as offsets into the allocation.
    used: Range<usize>,
}

struct Contents {
    bytes: Vec<u8>,
    marks: Option<Vec<u8>>,
}

impl Recording {
    pub fn new(kernel: &Kernel, arguments: &Arguments, shape: Shape) -> Self {
        let memories = Vec::from_iter(arguments.values.iter().map(|argument| memory_of(kernel, argument.as_ref()?)));
        let blocks = blocks_of(memories.iter().flatten());
        let store =
            |(argument, memory): (&Option<Argument>, &Option<Memory>)| store(argument, memory.as_ref(), &blocks);
        let arguments = if kernel.program.module().globals.values().any(|global| global.space == Space::Global) {
            Err("its program has `global` variables")
        } else if kernel.enqueues() || kernel.signature().parameters.iter().any(|it| it.qualifiers.pipe.is_some()) {
            Err("it has a pipe, or enqueues kernels")
        } else if !arguments.indirect.is_empty() {
            Err(STORED_POINTERS)
        } else {
            arguments.values.iter().zip(&memories).map(store).collect()
        };
        Self { kernel: kernel.clone(), shape, arguments, blocks, snapshot: OnceLock::new(), saved: OnceLock::new() }
    }

    /// Each of the launch's threads calls it before its first work-group, and so waits until the memory has been copied.
    pub fn take_snapshot(&self) {
        self.snapshot.get_or_init(|| {
            let arguments = self.arguments.as_ref().map_err(|&obstacle| obstacle)?;
            let snapshot = self.blocks.iter().map(Block::copy).collect::<Result<Vec<_>, _>>()?;
            if self.finds_stored_pointers(arguments, &snapshot) { Err(STORED_POINTERS) } else { Ok(snapshot) }
        });
    }

    /// Whether the kernel follows stored pointers, and is given some. They would lead nowhere in a replay.
    fn finds_stored_pointers(&self, arguments: &[StoredArgument], snapshot: &[Contents]) -> bool {
        let shared = self.kernel.device().address_book().all();
        if shared.is_empty() || !self.kernel.entry().footprint.follows_stored_pointers {
            return false;
        }
        let is_shared = |address: usize| {
            let after = shared.partition_point(|memory| memory.addresses().start <= address);
            shared[..after].last().is_some_and(|memory| memory.addresses().contains(&address))
        };
        let values =
            arguments.iter().filter_map(|it| if let StoredArgument::Bytes(bytes) = it { Some(bytes) } else { None });
        let mut words = values.chain(snapshot.iter().map(|it| &it.bytes)).flat_map(|bytes| bytes.as_chunks().0);
        words.any(|&word| is_shared(usize::from_ne_bytes(word)))
    }

    /// Only the first call writes a file.
    pub fn save(&self, fault: Option<StoredFault>) -> Option<PathBuf> {
        let save = || match (&self.arguments, self.snapshot.get()?) {
            (Ok(arguments), Ok(snapshot)) => self.write(arguments, snapshot, fault),
            (Err(obstacle), _) | (_, Err(obstacle)) => {
                os::print_error(&format!("a launch of {:?} cannot be captured: {obstacle}", self.kernel.name()));
                None
            }
        };
        self.saved.get_or_init(save).clone()
    }

    fn write(
        &self,
        arguments: &[StoredArgument],
        snapshot: &[Contents],
        fault: Option<StoredFault>,
    ) -> Option<PathBuf> {
        let (Kernel { program, .. }, range) = (&self.kernel, self.shape.range);
        let (dump, limits) = (program.device().dump()?, self.kernel.limits());
        let block = |it: &Contents| StoredBlock { size: it.bytes.len(), has_marks: it.marks.is_some() };
        let launch = StoredLaunch {
            profile: limits.tag().map(|_| serde_json::to_string(limits).expect("every key is a string")),
            binary: program.binary().to_vec(),
            files: program.source_files(),
            kernel: self.kernel.name().into(),
            dimensions: range.work_dim as usize,
            offset: range.global_offset.map(|offset| offset as usize),
            global: range.global_size.map(|size| size as usize),
            local: self.shape.visible_local_size,
            arguments: arguments.to_vec(),
            blocks: snapshot.iter().map(block).collect(),
            fault,
        };
        let memory =
            Vec::from_iter(snapshot.iter().flat_map(|it| [Some(&it.bytes[..]), it.marks.as_deref()]).flatten());
        let (checksum, head) = launch.encode(&memory);
        dump.add_as(&format!("{:.100}-{checksum:08x}.capture", launch.kernel), &[&[&head[..]], &memory[..]].concat())
    }
}

impl Block {
    fn copy(&self) -> Result<Contents, Obstacle> {
        let (start, size) = (self.allocation.address().wrapping_add(self.used.start), self.used.len());
        let marks = self.allocation.shadow().and_then(|shadow| shadow.written_marks(start.addr()..start.addr() + size));
        let copy = |original: *mut u8| {
            let mut bytes = Vec::new();
            bytes.try_reserve_exact(size).map_err(|_| "there is no memory for a copy of its arguments")?;
            // SAFETY: the allocation is held and has these bytes and as many marks, and the vector has room for them.
            unsafe {
                ptr::copy_nonoverlapping(original, bytes.as_mut_ptr(), size);
                bytes.set_len(size);
            }
            Ok::<_, Obstacle>(bytes)
        };
        Ok(Contents { bytes: copy(start)?, marks: marks.map(copy).transpose()? })
    }
}

fn memory_of(kernel: &Kernel, argument: &Argument) -> Option<Memory> {
    match *argument {
        Argument::Buffer(ref buffer) => buffer.upgrade(),
        Argument::Image(ref image) => image.memory.upgrade(),
        Argument::Address(address, kind) => kernel.device().address_book().find(address, kind),
        _ => None,
    }
}

fn offset_in_allocation(memory: &Memory) -> usize {
    memory.addresses().start - memory.whole().addresses().start
}

/// Arguments that share an allocation share a block, so they overlap in a replay as they did in the application.
fn blocks_of<'a>(memories: impl Iterator<Item = &'a Memory>) -> Vec<Block> {
    let mut blocks = Vec::<Block>::new();
    for memory in memories {
        let offset = offset_in_allocation(memory);
        let used = offset / MEMORY_ALIGNMENT * MEMORY_ALIGNMENT..offset + memory.size();
        match blocks.iter_mut().find(|block| block.allocation.identity() == memory.whole().identity()) {
            Some(block) => block.used = block.used.start.min(used.start)..block.used.end.max(used.end),
            None => blocks.push(Block { allocation: memory.whole().clone(), used }),
        }
    }
    blocks
}

fn store(argument: &Option<Argument>, memory: Option<&Memory>, blocks: &[Block]) -> Result<StoredArgument, Obstacle> {
    let view = memory.and_then(|memory| {
        let block = blocks.iter().position(|block| block.allocation.identity() == memory.whole().identity())?;
        let Rights { reads, writes } = memory.kernel_rights();
        let offset = offset_in_allocation(memory) - blocks[block].used.start;
        Some(View { block, offset, size: memory.size(), may_be_read: reads, may_be_written: writes })
    });
    Ok(match (argument, memory.zip(view)) {
        (Some(Argument::Bytes(bytes)), _) => StoredArgument::Bytes(bytes.to_vec()),
        (Some(Argument::NullPointer | Argument::Address(0, _)), _) => StoredArgument::Null,
        (&Some(Argument::Local(size)), _) => StoredArgument::Local(size),
        (Some(Argument::Sampler(sampler)), _) => StoredArgument::Sampler(sampler.bits()),
        (Some(Argument::Buffer(_)), Some((_, view))) => StoredArgument::Buffer(view),
        (Some(Argument::Address(address, _)), Some((memory, view))) => {
            StoredArgument::Address(view, address - memory.addresses().start)
        }
        (Some(Argument::Image(image)), Some((_, view))) => {
            let (format, Pitches { row, slice }) = (image.layout.format(), image.layout.pitches());
            let format = [format.order() as u32, format.channel_type() as u32];
            StoredArgument::Image {
                view,
                kind: image.layout.kind(),
                format,
                extent: image.layout.extent(),
                pitches: [row, slice],
            }
        }
        _ => return Err("one of its arguments is not a value, a buffer, an image, a sampler or a shared allocation"),
    })
}
