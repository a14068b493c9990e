//! One thread's part in a checked launch: it tells the code where the objects are, and runs groups one by one.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr;

use ferrocl_codegen::check::{Extent, Watch};
use ferrocl_codegen::{self as codegen, Executable};

use super::Inspection;
use super::bindings::{Binding, Storage};
use super::inspector::Inspector;
use crate::error::Result;
use crate::object::{GroupRunner, Output, Rights};
use crate::tools::check::ledger::WRITTEN;

pub(super) struct Watcher<'a> {
    inspection: &'a Inspection,
    output: &'a Output,
    watch: Watch<Inspector<'a>>,
    /// Where the table has the `local` objects begin.
    local: Option<usize>,
    local_marks: Vec<u8>,
    /// The marks that an object without any reads, and those that it writes.
    spare_marks: [Vec<u8>; 2],
    has_run_a_group: bool,
}

impl<'a> Watcher<'a> {
    pub fn new(inspection: &'a Inspection, output: &'a Output) -> Box<Self> {
        let marks = |bytes: usize| vec![WRITTEN; if inspection.checker.checks.uninit { bytes } else { 0 }];
        Box::new(Self {
            inspection,
            output,
            watch: Watch::new(Inspector::new(inspection, output)),
            local: None,
            local_marks: marks(inspection.bindings.local_bytes),
            spare_marks: [(); 2].map(|()| marks(inspection.code.largest_access as usize)),
            has_run_a_group: false,
        })
    }

    fn extent(&mut self, object: usize, binding: &Binding, local: usize) -> Extent {
        let (base, marks, rights) = match binding.storage {
            Storage::Null => (0, None, Rights::READ),
            Storage::Buffer { ref memory, .. } => (
                memory.address().expose_provenance(),
                memory.ledger().and_then(|ledger| ledger.marks(memory.addresses())),
                if self.inspection.checker.checks.bounds { memory.kernel_rights() } else { Rights::ALL },
            ),
            Storage::Constant { address } => (address, None, Rights::READ),
            Storage::Variable { address } => (address, None, Rights::ALL),
            Storage::Freed { .. } | Storage::System => {
                (binding.origin as usize, None, Rights { reads: false, writes: false })
            }
            Storage::Local { offset } => {
                (local + offset, Some(self.local_marks.as_mut_ptr().wrapping_add(offset)), Rights::ALL)
            }
            Storage::Frame { offset } => (offset, None, Rights::ALL),
        };
        let [read, written] =
            self.spare_marks.each_mut().map(|spare| marks.unwrap_or(spare.as_mut_ptr()).expose_provenance());
        let size_if = |is_allowed| if is_allowed { binding.size as u64 } else { 0 };
        Extent {
            base,
            origin: binding.origin,
            readable: size_if(rights.reads),
            writable: size_if(rights.writes),
            marks: read,
            new_marks: written,
            marks_mask: if marks.is_some() { u64::MAX } else { 0 },
            is_watched: self.watch.monitor.watches(object).into(),
        }
    }
}

impl GroupRunner for Watcher<'_> {
    unsafe fn run(&mut self, code: &Executable, groups: Range<u64>, arena: *mut u8) -> Result<()> {
        let Inspection { bindings, range, failure, .. } = self.inspection;
        let local = arena.expose_provenance();
        if self.local.replace(local) != Some(local) {
            let extent = |(object, binding)| self.extent(object, binding, local);
            self.watch.monitor.table = bindings.objects.iter().enumerate().map(extent).collect();
        }
        self.watch.monitor.pending.lanes = code.plan().width().into();

        let hidden =
            [ptr::from_mut(&mut self.watch).expose_provenance(), self.watch.monitor.table.as_ptr().expose_provenance()]
                .map(usize::to_le_bytes);
        let arguments = bindings.arguments.iter().map(Vec::as_slice).chain(hidden.iter().map(|word| &word[..]));
        let parameters = codegen::Launch::new(range, &Vec::from_iter(arguments.map(codegen::Argument::Bytes)));
        for group in groups {
            self.local_marks.fill(0);
            self.watch.monitor.start_group(group);
            // SAFETY: the table describes memory that is held, the code keeps within it, and the caller vouches for
            // the rest.
            unsafe { code.run(&parameters, group..group + 1, arena.wrapping_add(bindings.local_bytes), self.output) };
            if let Some(error) = failure.get() {
                return Err(error.clone());
            }
            self.watch.monitor.end_group();
            // The first group's reads are there to be compared with the commands of a queue that is yet to be made.
            if !std::mem::replace(&mut self.has_run_a_group, true) && self.watch.monitor.are_samples_harmless() {
                self.watch.ignore_samples();
            }
        }
        Ok(())
    }
}
