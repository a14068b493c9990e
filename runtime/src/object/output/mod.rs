//! What a launch prints. Each call of `printf` comes out whole, and all of them before the launch's event completes.
//!
//! The launch's other calls to the host are passed on from here.
#![allow(unsafe_code)]

mod printf;

use std::slice;
use std::sync::Mutex;

use ferrocl_ir::HostCall;
use ferrocl_ir::enqueue::{Failure, Request};

use super::{Enqueuer, KernelMemory};
use crate::os::{self, lock};

/// Output is passed on in pieces of about this size, so there is no limit on the total.
const FLUSH_AT: usize = 64 << 10;

#[derive(Default)]
pub(crate) struct Output {
    text: Mutex<Vec<u8>>,
    enqueuer: Option<Box<dyn Enqueuer>>,
}

impl Output {
    pub fn new(enqueuer: Option<Box<dyn Enqueuer>>) -> Self {
        Self { text: Mutex::default(), enqueuer }
    }

    pub fn serve(&self, [request, operands @ ..]: [u64; 3], memory: KernelMemory) -> i64 {
        match (&self.enqueuer, Request::from_code(request)) {
            (Some(enqueuer), Some(request)) => enqueuer.serve(request, operands, memory),
            _ => Failure::Unspecified as i64,
        }
    }

    /// # Safety
    ///
    /// `arguments` holds `size` bytes of words. `format` and each argument for a `%s` are strings.
    unsafe fn printf(&self, format: u64, arguments: u64, size: u64) -> bool {
        let string = |address: u64, longest: usize| {
            let start = std::ptr::with_exposed_provenance::<u8>(address as usize);
            if start.is_null() {
                return &[][..];
            }
            // SAFETY: the caller vouches for the strings, each of which is read up to its NUL.
            unsafe { slice::from_raw_parts(start, (0..longest).take_while(|&index| *start.add(index) != 0).count()) }
        };
        let words = std::ptr::with_exposed_provenance::<u64>(arguments as usize);
        // SAFETY: the caller vouches for the size.
        let words: Vec<_> =
            (0..size as usize / size_of::<u64>()).map(|index| unsafe { words.add(index).read_unaligned() }).collect();
        self.print(format, &words, string)
    }

    /// `string` gives the characters that a pointer points to, up to a NUL or the given length.
    pub fn print<'a>(&self, format: u64, words: &[u64], string: impl Fn(u64, usize) -> &'a [u8]) -> bool {
        let mut text = lock(&self.text);
        let outcome = printf::format(string(format, usize::MAX), words, string, &mut text);
        if text.len() >= FLUSH_AT {
            os::print(&text);
            text.clear();
        }
        outcome.is_ok()
    }
}

impl ferrocl_codegen::Host for Output {
    fn call(&self, call: HostCall, operands @ [format, arguments, size]: [u64; 3]) -> u64 {
        if call == HostCall::Enqueue {
            let memory = |address: u64, bytes| {
                let start = std::ptr::with_exposed_provenance::<u8>(address as usize);
                // SAFETY: the caller of `Kernel::launch` answers for the kernel's pointers.
                (!start.is_null()).then(|| unsafe { slice::from_raw_parts(start, bytes) })
            };
            return self.serve(operands, &memory) as u64;
        }
        if call == HostCall::Clock {
            return os::now();
        }
        // SAFETY: the front end packs the arguments, and the caller of `Kernel::launch` answers for the strings.
        let succeeded = unsafe { self.printf(format, arguments, size) };
        if succeeded { 0 } else { -1i64 as u64 }
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        if let Ok(text) = self.text.get_mut()
            && !text.is_empty()
        {
            os::print(text);
        }
    }
}
