//! Reads what a rewritten kernel passes by pointer, as it does to `printf`. Its pointers are not addresses.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::{ptr, slice};

use ferrocl_codegen::check::{Extent, named_object};

use super::Inspection;
use super::bindings::Storage;
use super::host_pages::HostPages;
use crate::object::Output;
use crate::tools::check::ledger::WRITTEN;

pub(super) struct Printing<'a> {
    inspection: &'a Inspection,
    table: &'a [Extent],
    frame: usize,
    host_pages: RefCell<HostPages>,
}

impl<'a> Printing<'a> {
    /// # Safety
    ///
    /// The table and the frame are those of a work-item of this launch, which waits for as long as this lives.
    pub unsafe fn new(inspection: &'a Inspection, table: &'a [Extent], frame: usize) -> Self {
        Self { inspection, table, frame, host_pages: HostPages::NONE.into() }
    }

    pub fn print(&self, output: &Output, format: u64, arguments: u64, bytes: u64) -> bool {
        output.print(format, &self.words(arguments, bytes), |pointer, longest| {
            // The host's memory has no known end, so a string is measured a byte at a time.
            let is_text = |&index: &usize| {
                self.read(pointer.wrapping_add(index as u64), 1, self.frame).iter().any(|&byte| byte != 0)
            };
            self.read(pointer, (0..longest).take_while(is_text).count(), self.frame)
        })
    }

    pub fn serve(&self, output: &Output, request: [u64; 3]) -> i64 {
        output.serve(request, &|pointer, bytes| {
            Some(self.read(pointer, bytes, self.frame)).filter(|it| it.len() == bytes)
        })
    }

    /// As many as the pointer's object has within these bytes.
    pub fn words(&self, pointer: u64, bytes: u64) -> Vec<u64> {
        self.read(pointer, bytes as usize, self.frame).as_chunks().0.iter().copied().map(u64::from_le_bytes).collect()
    }

    /// Only if the frame has marks.
    pub fn is_unwritten(&self, arguments: u64, bytes: u64) -> bool {
        let marks = self.frame + self.inspection.code.frame_bytes as usize;
        self.read(arguments, bytes as usize, marks).iter().any(|&mark| mark != WRITTEN)
    }

    /// What a pointer points to, up to the end of its object.
    fn read(&self, pointer: u64, longest: usize, frame: usize) -> &'a [u8] {
        let object =
            named_object(pointer).unwrap_or_else(|| self.inspection.bindings.directory.locate(pointer, pointer));
        let Some(extent) = self.table.get(object) else { return &[] };
        let (offset, storage) =
            (pointer.wrapping_sub(extent.origin), &self.inspection.bindings.objects[object].storage);
        let length = match storage {
            Storage::System if self.host_pages.borrow_mut().allow(pointer, longest as u64, false) => longest,
            _ => longest.min(extent.readable.saturating_sub(offset) as usize),
        };
        if length == 0 {
            return &[];
        }
        let is_private = matches!(storage, Storage::Frame { .. });
        let start = ptr::with_exposed_provenance(extent.base + if is_private { frame } else { 0 } + offset as usize);
        // SAFETY: the bytes are within an object of the table, or the process may read them.
        unsafe { slice::from_raw_parts(start, length) }
    }
}
