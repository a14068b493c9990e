//! Native code that gdb can step through.
//!
//! [`flatten`] inlines all of the source's functions and keeps their variables in memory. The result goes through the
//! usual pipeline on the quick tier, which then has little left to change. [`dwarf`] describes the calls as inlined
//! ones, so a backtrace needs no stack and survives barriers.

mod dwarf;
mod elf;
mod flatten;
mod gdb;
mod types;

use std::sync::atomic::AtomicUsize;

use ferrocl_ir::Module;

use crate::abi::{Footprint, Variant};
use crate::error::Error;
use crate::jit::pipeline::Job;
use crate::jit::{self, Executable};
use crate::target::Cpu;
use flatten::Flattened;
use gdb::Registration;

/// With all its calls inlined, a kernel may have this many instructions.
const MAX_INSTRUCTIONS: u64 = 1_000_000;

pub fn is_small_enough(footprint: &Footprint) -> bool {
    footprint.instructions <= MAX_INSTRUCTIONS
}

/// Compiles one kernel of a linked module, and tells any debugger of it for as long as the result lives.
///
/// The variant is one of the quick tier. `paths` has one for each of the module's files. A debugger sees the variables
/// of the work-item that has started or resumed last, so only one thread at a time should run the code. Of work-items
/// in lockstep that is the last, or the one whose global id is `favourite`.
pub fn compile(
    module: &Module,
    kernel: usize,
    variant: &Variant,
    cpu: Cpu,
    paths: &[&[u8]],
    favourite: Option<[u64; 3]>,
) -> Result<Executable, Error> {
    // Once its variables are in memory, nothing can tell any more whether the kernel may wait.
    let job = Job::new(module, &module.kernels[kernel], variant, cpu, None)?;
    let (warps, mut variant) = (job.warps()?, variant.with_lines());
    variant.takes_turns = job.graph.nodes[job.graph.kernel()].footprint.synchronises;
    (variant.sub_groups, variant.warps) = (variant.sub_groups.or(warps), None);
    let current = Box::<[AtomicUsize; 2]>::default();
    let Flattened { module, kernel, map } =
        Flattened::new(module, kernel, current.as_ptr().expose_provenance(), favourite);
    let mut executable = jit::compile(&module, &kernel, &variant, cpu, None)?;
    let mut functions = std::mem::take(&mut executable.lines);
    let Some(work_groups) = functions.first_mut() else { return Ok(executable) };
    // A breakpoint at the kernel's name must be hit by each work-item.
    work_groups.name = format!("__work_groups_of_{}", kernel.name);
    let failure = |cause: &dyn std::fmt::Display| Error::Backend(format!("cannot describe it to a debugger: {cause}"));
    let sections = dwarf::describe(&module, &map, work_groups, paths).map_err(|cause| failure(&cause))?;
    let image = elf::image(&functions, &sections, cpu).map_err(|cause| failure(&cause))?;
    executable.registration = Some(Box::new((Registration::new(image), current)));
    Ok(executable)
}
