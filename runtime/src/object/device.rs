//! The device: its settings, its share of the machine, and its threads.

use std::fmt::Display;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Weak};

use ferrocl_codegen::{self as codegen, CpuLevel};

use super::partition::ComputeUnits;
use super::program::{Dump, build_fingerprint};
use crate::config::{Config, Cpu, Limits, MAX_DEVICES, MAX_THREADS};
use crate::error::{Result, ensure, error};
use crate::object::{AddressBook, CodeCache, Hooks, Label, Operation, RandomKey};
use crate::os::{self, machine};
use crate::sched::{Observer, Origin, Policy, UserEvent, Workers};

/// The whole device or a partition of it. Partitions share its memory, and have threads of their own.
#[derive(Clone)]
pub struct Device {
    root: Arc<Root>,
    /// Which of [`Device::with_siblings`] it is, or is a partition of.
    index: usize,
    units: Arc<ComputeUnits>,
}

/// Tells a device from others, without keeping its threads alive.
pub(crate) struct DeviceIdentity {
    index: usize,
    units: Weak<ComputeUnits>,
}

struct Root {
    config: Config,
    cpu: codegen::Cpu,
    compute_units: usize,
    memory_size: usize,
    memory_used: AtomicUsize,
    address_book: AddressBook,
    code_cache: CodeCache,
    hooks: Hooks,
}

impl Device {
    /// Starts no thread.
    pub(crate) fn with_hooks(config: Config, hooks: impl FnOnce(&Config, &Arc<Workers>) -> Hooks) -> Self {
        let threads = config.threads.map_or_else(machine::processors, usize::from).min(MAX_THREADS);
        // The rest is left to the application, whose own copies of its data live in the same memory.
        let available = config.memory.unwrap_or_else(|| (machine::memory() / 4 * 3) & !0xf_ffff);
        let workers = Workers::new(threads);
        let root = Root {
            cpu: permitted_cpu(config.cpu),
            compute_units: threads,
            memory_size: config.profile.0.global_mem_size.map_or(available, |size| size.min(available)),
            memory_used: AtomicUsize::new(0),
            address_book: AddressBook::default(),
            code_cache: CodeCache::default(),
            hooks: hooks(&config, &workers),
            config,
        };
        Self { root: Arc::new(root), index: 0, units: Arc::new(ComputeUnits::whole(workers)) }
    }

    /// This device and as many more as the settings ask for. They share threads and memory.
    pub fn with_siblings(self) -> impl Iterator<Item = Self> {
        let count = self.config().devices.map_or(1, usize::from).min(MAX_DEVICES);
        (0..count).map(move |index| Self { index, ..self.clone() })
    }

    pub(super) fn with_units(&self, units: ComputeUnits) -> Self {
        Self { units: Arc::new(units), ..self.clone() }
    }

    pub(super) fn units(&self) -> &ComputeUnits {
        &self.units
    }

    pub(crate) fn identity(&self) -> DeviceIdentity {
        DeviceIdentity { index: self.index, units: Arc::downgrade(&self.units) }
    }

    pub(crate) fn is(&self, DeviceIdentity { index, units }: &DeviceIdentity) -> bool {
        self.index == *index && Arc::as_ptr(&self.units) == units.as_ptr()
    }

    /// Fails unless `owner`, which made the `object`, is this device or one that it shares its memory with.
    pub fn require_kin(&self, owner: &Self, object: impl Display) -> Result<()> {
        ensure!(Arc::ptr_eq(&self.root, &owner.root), InvalidContext, "{object} belongs to another device");
        Ok(())
    }

    pub fn config(&self) -> &Config {
        &self.root.config
    }

    pub fn limits(&self) -> &Limits {
        &self.root.config.profile.0
    }

    pub(crate) fn index(&self) -> usize {
        self.index
    }

    pub fn compute_units(&self) -> usize {
        self.units.workers.count()
    }

    /// For a partition, those of the whole device.
    pub(crate) fn all_compute_units(&self) -> usize {
        self.root.compute_units
    }

    pub fn global_memory_size(&self) -> usize {
        self.root.memory_size
    }

    pub fn max_allocation_size(&self) -> usize {
        let memory_size = self.root.memory_size;
        self.limits().max_mem_alloc_size.map_or(memory_size / 2, |size| size.min(memory_size))
    }

    /// Programs put this in file names, so our own holds no character that is special in a path or a shell.
    pub fn name(&self) -> String {
        match self.limits().tag().filter(|_| self.limits().name.is_none()) {
            Some(tag) => format!("{} as profile {tag}", self.untagged_name()),
            None => self.untagged_name(),
        }
    }

    fn untagged_name(&self) -> String {
        if let Some(name) = &self.limits().name {
            return name.clone();
        }
        let model = machine::model_name().unwrap_or_else(|| std::env::consts::ARCH.into());
        let model = model.replace("(R)", "").replace("(TM)", "");
        let words = model.split(|c: char| !c.is_ascii_alphanumeric() && !"-._".contains(c)).filter(|w| !w.is_empty());
        ["FerroCL", "on"].into_iter().chain(words).collect::<Vec<_>>().join(" ")
    }

    /// The same in every process and release. A partition has that of its device.
    pub fn uuid(&self) -> [u8; 16] {
        uuid((self.index as u64) << 32 | u64::from(crc32fast::hash(self.untagged_name().as_bytes())))
    }

    /// It changes with the release, with the front ends' sources and with the profile.
    pub fn driver_uuid(&self) -> [u8; 16] {
        let build =
            [env!("CARGO_PKG_VERSION"), &build_fingerprint(), &self.limits().tag().unwrap_or_default()].concat();
        uuid(1 << 48 | u64::from(crc32fast::hash(build.as_bytes())))
    }

    /// The features that kernels may use.
    pub(crate) fn cpu(&self) -> codegen::Cpu {
        self.root.cpu
    }

    pub fn has_fma(&self) -> bool {
        self.cpu().has_fma()
    }

    pub fn vector_register_bytes(&self) -> u32 {
        match self.cpu().level() {
            CpuLevel::Baseline => 16,
            CpuLevel::Avx2 => 32,
            CpuLevel::Avx512 => 64,
        }
    }

    pub fn clock_megahertz(&self) -> Option<u32> {
        machine::megahertz()
    }

    pub fn cache_size(&self) -> Option<usize> {
        machine::cache_size()
    }

    pub fn check_allocation_size(&self, size: usize) -> Result<()> {
        let largest = self.max_allocation_size();
        ensure!(size <= largest, InvalidBufferSize, "{size} bytes exceed the largest allocation, {largest} bytes");
        Ok(())
    }

    /// Counts `size` bytes against global memory. Linux promises more than it has, and would kill the process later.
    pub(crate) fn reserve_memory(&self, size: usize) -> Result<Reservation> {
        let Root { memory_size, memory_used, .. } = &*self.root;
        self.check_allocation_size(size)?;
        let add = |used: usize| Some(used + size).filter(|total| total <= memory_size);
        memory_used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).map_err(|used| {
            error!(MemObjectAllocationFailure, "no room for {size} bytes: {used} of {memory_size} are in use")
        })?;
        Ok(Reservation { root: self.root.clone(), size })
    }

    pub(crate) fn address_book(&self) -> &AddressBook {
        &self.root.address_book
    }

    pub(crate) fn code_cache(&self) -> &CodeCache {
        &self.root.code_cache
    }

    pub(crate) fn dump(&self) -> Option<Dump<'_>> {
        self.config().dump.as_deref().map(Dump)
    }

    pub(crate) fn hooks(&self) -> &Hooks {
        &self.root.hooks
    }

    pub(crate) fn is_shuffled(&self) -> bool {
        self.hooks().shuffler.is_some()
    }

    /// Whether a tool looks at each launch, or orders its groups.
    pub(crate) fn is_watched(&self) -> bool {
        self.hooks().sanitizer.is_some() || self.hooks().recorder.is_some() || self.is_shuffled()
    }

    /// A fresh key, if the device is shuffled.
    pub(crate) fn next_key(&self) -> Option<Box<dyn RandomKey>> {
        self.hooks().shuffler.as_ref().map(|shuffler| shuffler.next_key())
    }

    /// Lets all commands start. Only a shuffled device ever holds one back.
    pub fn flush(&self) {
        if let Some(shuffler) = &self.hooks().shuffler {
            shuffler.clone().flush();
        }
    }

    /// Runs `action`, and if there is a trace, shows it on the calling thread's track.
    pub(crate) fn traced<T>(&self, action: impl FnOnce() -> T, label: impl FnOnce(&T) -> Label) -> T {
        let Some(tracer) = &self.hooks().tracer else { return action() };
        let start = os::now();
        let outcome = action();
        tracer.thread_slice(start, &label(&outcome));
        outcome
    }

    /// Where commands come from that run on this device's threads, when `policy` or else the graph says so.
    pub(crate) fn origin(&self, policy: Option<Arc<dyn Policy>>) -> Arc<Origin> {
        Origin::new(self.units.workers.clone(), policy)
    }

    /// For a command that is being enqueued.
    pub(crate) fn observer(&self, operation: Option<&Arc<dyn Operation>>) -> Option<Arc<dyn Observer>> {
        let observer = self.hooks().sanitizer.clone()?.observe(operation.cloned())?;
        operation.inspect(|operation| operation.observed_by(&observer));
        Some(observer)
    }

    pub fn user_event(&self) -> UserEvent {
        UserEvent::new(self.origin(None), self.observer(None))
    }
}

/// A UUID of version 8, whose layout is its maker's: here a random number that stands for FerroCL, and then `serial`.
fn permitted_cpu(setting: Cpu) -> codegen::Cpu {
    let host = codegen::Cpu::host();
    match setting {
        Cpu::Baseline => host.capped(CpuLevel::Baseline),
        Cpu::Avx2 => host.capped(CpuLevel::Avx2),
        Cpu::Avx512 => host.without_avx512_extras(),
        Cpu::Native => host,
    }
}

fn uuid(serial: u64) -> [u8; 16] {
    const FERROCL: u128 = 0x5f3c_9b1e_d27a_84e6_8000_0000_0000_0000;
    (FERROCL | u128::from(serial)).to_be_bytes()
}

/// A part of global memory, which is given back on drop.
pub(crate) struct Reservation {
    root: Arc<Root>,
    size: usize,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.root.memory_used.fetch_sub(self.size, Ordering::Relaxed);
    }
}
