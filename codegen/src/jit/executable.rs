//! A compiled kernel, and the call into it.
#![allow(unsafe_code)]

use std::any::Any;
use std::ops::Range;

use ferrocl_ir::{Kernel, Module};

use super::interpret::Interpreted;
use super::lines::LineTable;
use super::pipeline::{Job, Lowered, Schedule};
use super::plan::Unbundled;
use crate::abi::{Globals, Host, Launch, PADDING, Plan, Variant};
use crate::backend::{self, Backend, CodeMemory};
use crate::error::Error;
use crate::target::Cpu;

/// Compiles one kernel of a linked module. Without a plan, it chooses one.
pub fn compile(
    module: &Module,
    kernel: &Kernel,
    variant: &Variant,
    cpu: Cpu,
    plan: Option<Plan>,
) -> Result<Executable, Error> {
    let job = Job::new(module, kernel, variant, cpu, plan)?;
    let Some(backend) = Backend::of(variant.tier, cpu) else {
        let body = Body::Interpreted(Interpreted::new(module, kernel, cpu, job.warps()?.map(|warps| warps.size)));
        return Ok(Executable { registration: None, lines: Vec::new(), body, globals: job.globals });
    };
    let Lowered { functions, mut table, schedule } = job.run(None, |_, _| {})?;
    let names = Vec::from_iter(functions.iter().filter(|_| variant.keeps_lines).map(|function| function.name.clone()));
    let codes =
        functions.into_iter().map(|it| backend::compile_with(it, backend, cpu, &job.headroom, variant.keeps_lines));
    let codes = codes.collect::<Result<Vec<_>, _>>()?;
    let code = CodeMemory::new(&codes)?;
    for (entry, index) in table.iter_mut().zip(1..codes.len()) {
        *entry = code.address(index);
    }
    let frame_bytes = codes.iter().map(|code| code.frame_bytes).sum();
    let lines = names
        .into_iter()
        .enumerate()
        .map(|(index, name)| LineTable::new(name, code.address(index), &codes[index]))
        .collect();
    let body = Body::Native(Native { code, _table: table, frame_bytes, schedule });
    Ok(Executable { registration: None, lines, body, globals: job.globals })
}

struct Native {
    code: CodeMemory,
    /// The code reads the addresses of its functions from here.
    _table: Vec<usize>,
    frame_bytes: usize,
    schedule: Schedule,
}

enum Body {
    Interpreted(Interpreted),
    Native(Native),
}

/// Runs in an arena that holds `local` variables, then `local` arguments, then private memory.
pub struct Executable {
    /// What makes the code known to a debugger. It is dropped before the code.
    pub(crate) registration: Option<Box<dyn Any + Send + Sync>>,
    /// If the variant asks for them, those of the work-group function and then of the others.
    pub lines: Vec<LineTable>,
    body: Body,
    globals: Globals,
}

impl Executable {
    /// Every arena starts at a multiple of this.
    pub const ARENA_ALIGNMENT: usize = 4096;

    fn as_native(&self) -> Option<&Native> {
        match &self.body {
            Body::Native(native) => Some(native),
            Body::Interpreted(_) => None,
        }
    }

    /// The most stack that the kernel's own code takes.
    pub fn frame_bytes(&self) -> usize {
        self.as_native().map_or(0, |native| native.frame_bytes)
    }

    /// Where the native code lies, if there is any.
    pub fn addresses(&self) -> Option<Range<usize>> {
        self.as_native().map(|native| native.code.addresses())
    }

    /// How it puts work-items side by side.
    pub fn plan(&self) -> Plan {
        self.as_native().map_or(Plan::SCALAR, |native| native.schedule.choice.plan)
    }

    /// Why it runs one work-item at a time, if it does.
    pub fn unbundled(&self) -> Option<Unbundled> {
        self.as_native().map_or(Some(Unbundled::Tier), |native| native.schedule.choice.unbundled)
    }

    /// How many times as fast as one work-item at a time it is guessed to be.
    pub fn guessed_speed(&self) -> f64 {
        self.as_native().map_or(1.0, |native| native.schedule.choice.speed)
    }

    /// The other plans that may be faster, the most promising first.
    pub fn alternatives(&self) -> impl Iterator<Item = Plan> {
        self.as_native()
            .into_iter()
            .flat_map(|native| &native.schedule.choice.alternatives)
            .map(|candidate| candidate.plan)
    }

    /// The most instructions that one work-item runs, if that is known. Such a kernel cannot wait for anything.
    pub fn item_cost(&self) -> Option<u64> {
        self.as_native()?.schedule.item_cost
    }

    /// The memory that one worker needs, unless no address space could hold it.
    pub fn arena_bytes(&self, launch: &Launch) -> Option<usize> {
        let local_size = launch.range.local_size;
        let private_bytes = match &self.body {
            Body::Interpreted(interpreted) => interpreted.private_bytes(local_size),
            Body::Native(native) => native.schedule.private.bytes(native.schedule.bundles.count(local_size)),
        };
        self.private_offset(launch)?.checked_add(private_bytes?)?.checked_add(PADDING)
    }

    fn private_offset(&self, launch: &Launch) -> Option<usize> {
        let local_bytes = self.globals.local_bytes.checked_add(launch.local_bytes())?;
        local_bytes.checked_add(PADDING)?.checked_next_multiple_of(Self::ARENA_ALIGNMENT)
    }

    /// Runs work-groups in ascending order. They are numbered with the first dimension changing fastest.
    ///
    /// # Safety
    /// The launch is one of this kernel and of the variant that it was compiled for, and has these groups. The arena
    /// is aligned, has [`Self::arena_bytes`] and is this call's alone, as are a page before it and one after. The
    /// kernel's own accesses are valid: nothing checks them.
    pub unsafe fn run(&self, launch: &Launch, groups: Range<u64>, arena: *mut u8, host: &dyn Host) {
        let Some(offset) = self.private_offset(launch).filter(|_| !groups.is_empty()) else { return };
        let private = arena.wrapping_add(offset);
        match &self.body {
            // SAFETY: the caller's promises are the ones that the interpreter needs.
            Body::Interpreted(body) => unsafe { body.run(launch, groups, &self.globals, arena, private, host) },
            // SAFETY: the first code is the work-group function, with the parameters that `group::driver` gives it.
            // `self` keeps all that it refers to, and the caller vouches for the rest.
            Body::Native(native) => unsafe {
                let [words, host] =
                    [launch.words().as_ptr().expose_provenance(), (&raw const host).expose_provenance()];
                let [local, private] = [arena, private].map(|memory| memory.expose_provenance() as u64);
                native.code.call([words as u64, local, private, host as u64, groups.start, groups.end]);
            },
        }
    }
}
