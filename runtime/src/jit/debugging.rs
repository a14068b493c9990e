//! Code for a debugger, and what a profiler is told of code.
#![allow(unsafe_code)]

use std::path::Path;

use ferrocl_codegen::{self as codegen, Executable, Variant};

use crate::config::Tier;
use crate::object::Kernel;
use crate::os::{self, perf_dump};

impl Kernel {
    pub(super) fn compile_for_debugger(&self, variant: &Variant) -> Result<Executable, codegen::Error> {
        let (module, cpu) = (self.program.module(), self.device().cpu());
        if !codegen::debug::is_small_enough(&self.entry().footprint) {
            os::print_error(&format!("kernel {:?} is too large to debug once all its calls are inlined", self.name()));
            return codegen::compile(module, self.signature(), variant, cpu, None);
        }
        let (paths, suspect) = (self.program.paths_for_tools(), self.program.suspect());
        codegen::debug::compile(module, self.index(), variant, cpu, &paths, suspect)
    }

    pub(super) fn dump_for_perf(&self, folder: &Path, code: &Executable, tier: Tier) {
        let paths = self.program.paths_for_tools();
        for (index, function) in code.lines.iter().enumerate() {
            let rows = function.rows.iter().filter_map(|&(offset, span)| {
                Some(perf_dump::Row {
                    address: function.addresses.start + offset,
                    path: paths.get(span.file as usize)?,
                    line: span.line,
                })
            });
            let name = format!("{} [{tier}]", if index == 0 { self.name() } else { &function.name });
            // SAFETY: the executable keeps its code mapped.
            unsafe { perf_dump::add(folder, &name, function.addresses.clone(), &Vec::from_iter(rows)) };
        }
    }
}
