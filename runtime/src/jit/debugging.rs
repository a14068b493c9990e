//! Code for a debugger.

use ferrocl_codegen::{self as codegen, Executable, Variant};

use crate::object::Kernel;
use crate::os;

impl Kernel {
    pub(super) fn compile_for_debugger(&self, variant: &Variant) -> Result<Executable, codegen::Error> {
        let (module, cpu) = (self.program.module(), self.device().cpu());
        if !codegen::debug::is_small_enough(&self.entry().footprint) {
            os::print_error(&format!("kernel {:?} is too large to debug once all its calls are inlined", self.name()));
            return codegen::compile(module, self.signature(), variant, cpu, None);
        }
        codegen::debug::compile(module, self.index(), variant, cpu, &self.program.paths_for_tools())
    }
}
