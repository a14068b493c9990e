//! Launching a kernel: turning its arguments and range into a command, and running that command's work-groups.
#![allow(unsafe_code)]

mod arena;
mod explain;
mod output;
mod perf_map;
mod range;
mod resources;
mod variants;

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use ferrocl_codegen::{self as codegen, Executable, Variant};
use serde_json::json;
use smallvec::SmallVec;

pub(crate) use output::Output;
pub use range::NdRange;
pub(crate) use resources::Usage;
pub(crate) use variants::Variants;

use crate::check::{Inspection, Touch, Watcher};
use crate::device::{Device, WORKER_STACK_SIZE};
use crate::graph::{Cursor, Demand, Work};
use crate::internal::{ensure, error};
use crate::kernel::{AddressKind, Argument, Arguments, Kernel};
use crate::limits::SvmCapability;
use crate::memory::{Memory, WeakMemory};
use crate::queue::Command;
use crate::shuffle::Key;
use crate::trace::Label;
use crate::{Result, Tier, os, pool};
use arena::Arena;
use variants::Selection;

/// The largest frame that runs on a thread of the application, whose stack may be tiny.
const SMALL_FRAME: usize = 24 << 10;
/// A launch that provably runs no more instructions than this is over sooner than a worker could be woken.
const BRIEF_INSTRUCTIONS: u64 = 100_000;
/// The nanoseconds that a batch of work-groups should take: long enough to make claiming it free.
const BATCH_TIME: u64 = 100_000;

type Buffers = SmallVec<[Memory; 4]>;

impl Kernel {
    /// Checks the launch, and compiles the kernel if it must.
    ///
    /// # Safety
    ///
    /// When the command runs, the kernel must stay within its memory, and nothing may race with its accesses.
    pub unsafe fn launch(&self, device: &Device, arguments: &Arguments, range: &NdRange) -> Result<Command> {
        let mut buffers = Buffers::new();
        let bound = self.bind(arguments, &mut buffers)?;
        let work_items = range.work_items()? as u64;
        let given = range.local.or(self.required_local_size());
        given.map_or(Ok(()), |local| self.check_local_size(range, local))?;
        if work_items == 0 {
            return Ok(Command::NOTHING);
        }
        self.check_resources(arguments)?;
        let (footprint, key) = (&self.entry().footprint, device.roll());
        let local = self.running_local_size(device, range.global, given);
        self.check_private_memory(local)?;

        let range = range.in_groups_of(local, self.sub_group_size());
        let groups = range.group_count() as usize;
        let inspection =
            device.checker().map(|checker| Inspection::new(checker, self, arguments, &bound, range)).transpose()?;
        let is_sequential = inspection.as_ref().is_some_and(|inspection| inspection.is_sequential());
        let threads = if is_sequential { 1 } else { device.compute_units().min(groups) };
        let Selection { code, upgrade } =
            self.select(work_items / threads as u64, |tier| Variant::new(tier, footprint, &range, &bound))?;
        let bundles = (groups as u64).saturating_mul(local.iter().product::<usize>().div_ceil(code.width()) as u64);
        let cost = code.item_cost().filter(|_| !footprint.calls_host).map(|cost| cost.saturating_mul(bundles));
        let is_brief = cost.is_some_and(|cost| cost <= BRIEF_INSTRUCTIONS);
        let demand = match code.frame_bytes() {
            ..=SMALL_FRAME if is_brief => Demand::Brief,
            ..=SMALL_FRAME => Demand::Threads(threads),
            frame if frame <= WORKER_STACK_SIZE / 2 => Demand::Workers(threads),
            frame => return Err(error!(OutOfResources, "kernel `{}` needs {frame} bytes of stack", self.name())),
        };
        Ok(Command::new(Launch {
            kernel: self.clone(),
            range,
            key,
            parameters: codegen::Launch::new(&range, &bound),
            code,
            upgrade: upgrade.map(|variant| Upgrade { variant, is_claimed: false.into(), code: OnceLock::new() }),
            cursor: Cursor::new(groups),
            threads: if is_brief { 1 } else { threads },
            demand,
            output: Output::default(),
            inspection,
            _buffers: buffers,
        }))
    }

    /// The arguments as the compiled code takes them. `buffers` keeps alive all that they point to.
    fn bind<'a>(
        &self,
        arguments: &'a Arguments,
        buffers: &mut Buffers,
    ) -> Result<SmallVec<[codegen::Argument<'a>; 8]>> {
        let (kernel, book) = (self.name(), self.program.device().address_book());
        buffers.extend(arguments.indirect.iter().filter_map(|&(address, _)| book.find(address)));
        let bind = |(argument, parameter): (&'a Option<Argument>, &ferrocl_ir::Parameter)| {
            let name = &parameter.name;
            let mut hold = |memory: &WeakMemory| -> Result<_> {
                let released = || error!(InvalidMemObject, "argument `{name}` of kernel `{kernel}` has been released");
                let memory = memory.upgrade().ok_or_else(released)?;
                let extent = (memory.address().expose_provenance(), memory.size());
                buffers.push(memory);
                Ok(extent)
            };
            Ok(match argument {
                None => {
                    return Err(error!(InvalidKernelArgs, "argument `{name}` of kernel `{kernel}` has not been set"));
                }
                Some(Argument::Bytes(bytes)) => codegen::Argument::Bytes(bytes),
                Some(Argument::Image(image)) => {
                    let (_, bytes) = hold(&image.memory)?;
                    codegen::Argument::Image { descriptor: image.descriptor, format: image.format, bytes }
                }
                Some(Argument::Sampler(sampler)) => codegen::Argument::Sampler(sampler.bits()),
                Some(Argument::NullPointer | Argument::Address(0, _)) => {
                    codegen::Argument::Buffer { address: 0, bytes: 0 }
                }
                &Some(Argument::Address(address, kind)) => {
                    let memory = book.find(address);
                    ensure!(
                        memory.is_some()
                            || kind == AddressKind::Device
                            || self.limits().has_svm(SvmCapability::FineGrainSystem),
                        InvalidOperation,
                        "argument `{name}` of kernel `{kernel}` points to memory that the device does not share"
                    );
                    // The system's memory may be of any size.
                    let bytes = memory.as_ref().map_or(usize::MAX, Memory::size);
                    buffers.extend(memory);
                    codegen::Argument::Buffer { address, bytes }
                }
                Some(Argument::Local(bytes)) => codegen::Argument::Local { bytes: *bytes },
                Some(Argument::Buffer(buffer)) => {
                    let (address, bytes) = hold(buffer)?;
                    codegen::Argument::Buffer { address, bytes }
                }
            })
        };
        arguments.values.iter().zip(&self.signature().parameters).map(bind).collect()
    }
}

struct Launch {
    kernel: Kernel,
    range: codegen::NdRange,
    /// What decides the order of the groups, on a shuffled device.
    key: Option<Key>,
    parameters: codegen::Launch,
    code: Arc<Executable>,
    upgrade: Option<Upgrade>,
    cursor: Cursor,
    threads: usize,
    demand: Demand,
    output: Output,
    inspection: Option<Box<Inspection>>,
    _buffers: Buffers,
}

/// What one thread needs to run groups.
struct Seat<'a> {
    arena: Arena,
    watcher: Option<Box<Watcher<'a>>>,
}

/// A move to faster code between batches. One thread compiles it while the others go on with what they have.
struct Upgrade {
    variant: Variant,
    is_claimed: AtomicBool,
    code: OnceLock<Arc<Executable>>,
}

impl Launch {
    /// The best code that this thread has the stack for.
    fn best_code(&self) -> Option<&Executable> {
        let room = if pool::is_worker() { WORKER_STACK_SIZE / 2 } else { SMALL_FRAME };
        self.upgrade.as_ref()?.code.get().filter(|code| code.frame_bytes() <= room).map(Arc::as_ref)
    }

    fn arena_bytes(&self, code: &Executable) -> Result<usize> {
        let inspected = self.inspection.as_ref().map_or(0, |inspection| inspection.arena_bytes());
        let bytes = code.arena_bytes(&self.parameters).and_then(|bytes| bytes.checked_add(inspected));
        bytes.ok_or_else(|| error!(OutOfResources, "a work-group needs too much memory"))
    }

    fn run_groups(&self, code: &Executable, groups: Range<usize>, seat: &mut Seat) -> Result<()> {
        let arena = seat.arena.reserve(self.arena_bytes(code)?)?;
        let groups = groups.start as u64..groups.end as u64;
        // SAFETY: the code was compiled for this launch, whose buffers are held, and the arena is large enough and this
        // thread's own. The caller of `Kernel::launch` answers for what the kernel does.
        os::with_default_float_environment(|| unsafe {
            if let Some(watcher) = &mut seat.watcher {
                return watcher.run(code, groups, arena);
            }
            code.run(&self.parameters, groups, arena, &self.output);
            Ok(())
        })
    }

    /// Runs the groups one by one, each with junk in its local and private memory.
    fn run_shuffled(&self, key: Key, seat: &mut Seat) -> Result<()> {
        let size = self.arena_bytes(&self.code)?;
        key.permutation(self.range.group_count() as usize).try_for_each(|group| {
            // SAFETY: the arena has that size, and is this thread's own.
            unsafe { key.derive(group as u64).fill_with_junk(seat.arena.reserve(size)?, size) };
            self.run_groups(&self.code, group..group + 1, seat)
        })
    }

    /// Accounts for `elapsed` nanoseconds on the quick tier, at `pace` nanoseconds a group.
    fn consider_upgrade(&self, upgrade: &Upgrade, elapsed: u64, pace: u64) {
        if upgrade.is_claimed.load(Ordering::Relaxed) {
            return;
        }
        self.kernel.add_debt(elapsed);
        let remaining = self.cursor.remaining();
        if remaining > 0
            && self.kernel.pays_to_upgrade(pace.saturating_mul(remaining as u64) / self.threads as u64)
            && !upgrade.is_claimed.swap(true, Ordering::Relaxed)
            // If the faster tier fails, the quick one still gives the result.
            && let Ok(code) = self.kernel.code(Tier::Auto, &upgrade.variant)
        {
            upgrade.code.get_or_init(|| code);
        }
    }
}

impl Work for Launch {
    fn demand(&self) -> Demand {
        self.demand
    }

    fn label(&self) -> Label {
        let codegen::NdRange { work_dim, global_size, local_size, .. } = &self.range;
        let [global, local] = [global_size, local_size].map(|sizes| &sizes[..*work_dim as usize]);
        let lanes = self.best_code().unwrap_or(&self.code).width();
        let details = json!({ "global_size": global, "local_size": local, "lanes": lanes });
        Label { category: "kernel", name: self.kernel.name().into(), details }
    }

    fn run(&self) -> Result<()> {
        let supervisor = self.kernel.program.device().config().supervisor.as_ref();
        let _running = supervisor.and_then(|supervisor| supervisor.announce(self.kernel.name()));
        let watcher = self.inspection.as_ref().map(|inspection| Watcher::new(inspection, &self.output));
        let mut seat = Seat { arena: Arena::default(), watcher };
        if let Some(key) = self.key {
            return self.run_shuffled(key, &mut seat);
        }
        if self.threads == 1 && self.upgrade.is_none() {
            return self.cursor.claim(usize::MAX).map_or(Ok(()), |all| self.run_groups(&self.code, all, &mut seat));
        }
        let mut batch = 1;
        while let Some(groups) = self.cursor.claim(batch) {
            let (count, start, upgraded) = (groups.len(), os::now(), self.best_code());
            self.run_groups(upgraded.unwrap_or(&self.code), groups, &mut seat)?;
            let elapsed = os::now() - start;
            let pace = (elapsed / count as u64).max(1);
            if let Some(upgrade) = &self.upgrade {
                self.consider_upgrade(upgrade, elapsed, pace);
            }
            // Batches grow gradually, as later groups may be slower, and shrink at the end so that threads end together.
            let share = if self.threads == 1 { usize::MAX } else { self.cursor.remaining() / (2 * self.threads) };
            batch = ((BATCH_TIME / pace) as usize).min(8 * count).min(share).max(1);
        }
        Ok(())
    }

    fn touches(&self) -> Vec<Touch> {
        self.inspection.as_ref().map(|inspection| inspection.take_touches()).unwrap_or_default()
    }
}
