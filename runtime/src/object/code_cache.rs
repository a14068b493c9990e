//! Native code that equal programs share, with all that has been measured of it.
//!
//! Test suites and code generators build one source again and again. Programs are equal if their linked IR is, whatever
//! it was made from. A device keeps the code of those that it has built last, even once they have been released.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use ferrocl_codegen::Executable;
use ferrocl_ir::{Module, Space};

use super::Variants;
use crate::os::ForkSafeLock;

const MAX_PROGRAMS: usize = 256;
const MAX_BYTES: usize = 32 << 20;
/// About what a value takes in a module's binary form.
const BYTES_PER_VALUE: usize = 16;
/// About what an executable takes beside its instructions and constants, with the rest of its last page.
const BYTES_PER_EXECUTABLE: usize = 4096;

/// All that has been compiled of a program.
pub(crate) struct ProgramCode {
    pub kernels: Box<[Variants]>,
    /// Each executable has a copy of the constants that it uses, which are at most this large.
    constant_bytes: usize,
    bytes: AtomicUsize,
}

impl ProgramCode {
    pub fn new(module: &Module) -> Self {
        let kernels = Box::from_iter(module.kernels.iter().map(|_| Variants::default()));
        let constants = module.globals.values().filter(|global| global.space != Space::Local);
        let constant_bytes = constants.fold(0, |total: usize, global| total.saturating_add(global.bytes as usize));
        Self { bytes: size_of_val(&*kernels).into(), kernels, constant_bytes }
    }
}

#[derive(Default)]
pub(crate) struct CodeCache {
    /// The one that was built last comes first.
    programs: ForkSafeLock<VecDeque<Known>>,
}

struct Known {
    checksum: u32,
    module: Vec<u8>,
    code: Arc<ProgramCode>,
}

impl CodeCache {
    /// The code of an equal module, or else none yet. The module has no addresses in it.
    pub fn code_of(&self, module: &Module) -> Arc<ProgramCode> {
        let fresh = Arc::new(ProgramCode::new(module));
        let values = module.functions.values().map(|function| function.values.len()).sum::<usize>();
        if fresh.constant_bytes.saturating_add(values * BYTES_PER_VALUE) > MAX_BYTES / 4 {
            return fresh;
        }
        let mut module = module.to_bytes();
        module.shrink_to_fit();
        let checksum = crc32fast::hash(&module);
        let code = self.programs.write(|programs| {
            let position = programs.iter().position(|known| known.checksum == checksum && known.module == module);
            let known = position.and_then(|position| programs.remove(position));
            programs.push_front(known.unwrap_or(Known { checksum, module, code: fresh }));
            programs[0].code.clone()
        });
        self.trim();
        code
    }

    /// Counts a new executable as a part of `code`.
    pub fn account(&self, code: &ProgramCode, executable: &Executable) {
        let instructions = executable.addresses().map_or(0, |addresses| addresses.len());
        code.bytes.fetch_add(instructions + BYTES_PER_EXECUTABLE + code.constant_bytes.min(MAX_BYTES), Relaxed);
        self.trim();
    }

    /// A program that is dropped from the list keeps its code for as long as it lives.
    fn trim(&self) {
        let surplus = self.programs.write(|programs| {
            let mut total = 0;
            let fits = |known: &&Known| {
                total += known.module.len() + known.code.bytes.load(Relaxed);
                total <= MAX_BYTES
            };
            let kept = programs.iter().take(MAX_PROGRAMS).take_while(fits).count();
            programs.split_off(kept)
        });
        drop(surplus);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;
    use crate::object::{Device, Program};

    fn build(device: &Device, source: &str) -> Arc<ProgramCode> {
        Program::build(device, source.as_bytes(), "-cl-std=CL3.0").program.unwrap().code().clone()
    }

    fn storing(number: usize) -> String {
        format!("kernel void k(global int *x) {{ *x = {number}; }}")
    }

    #[test]
    fn the_programs_that_were_built_longest_ago_are_forgotten() {
        let device = Device::new(Config::default());
        let [used, unused] = [0, 1].map(|number| Arc::downgrade(&build(&device, &storing(number))));
        for number in 2..=MAX_PROGRAMS {
            assert!(unused.upgrade().is_some());
            build(&device, &storing(0));
            build(&device, &storing(number));
        }
        assert!(used.upgrade().is_some() && unused.upgrade().is_none());
    }

    #[test]
    fn code_that_grows_beyond_the_budget_is_forgotten() {
        let device = Device::new(Config::default());
        let [older, newer] = [0, 1].map(|number| build(&device, &storing(number)));
        [&older, &newer].iter().for_each(|code| code.bytes.store(MAX_BYTES / 2, Relaxed));
        device.code_cache().trim();
        assert_eq!([&older, &newer].map(Arc::strong_count), [1, 2]);
    }

    #[test]
    fn code_that_belongs_to_one_program_is_not_shared() {
        let is_shared = |config, source: &str| {
            let device = Device::new(config);
            Arc::ptr_eq(&build(&device, source), &build(&device, source))
        };
        assert!(is_shared(Config::default(), &storing(0)));
        assert!(!is_shared(Config::default(), "global int n; kernel void k() { n++; }"));
        assert!(!is_shared(Config { checks: "bounds".parse().unwrap(), ..Config::default() }, &storing(0)));
    }
}
