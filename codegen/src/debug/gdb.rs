//! gdb's interface for just-in-time compilers: a list of ELF files, and a function in which it keeps a breakpoint.
#![allow(unsafe_code)]

use std::hint::black_box;
use std::ptr;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicPtr, AtomicU32};
use std::sync::{Arc, Mutex, PoisonError};

const REGISTER: u32 = 1;
const UNREGISTER: u32 = 2;

#[repr(C)]
struct Entry {
    next: AtomicPtr<Entry>,
    previous: AtomicPtr<Entry>,
    address: usize,
    bytes: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: AtomicU32,
    relevant: AtomicPtr<Entry>,
    first: AtomicPtr<Entry>,
}

#[unsafe(export_name = "__jit_debug_descriptor")]
static DESCRIPTOR: Descriptor = Descriptor {
    version: 1,
    action: AtomicU32::new(0),
    relevant: AtomicPtr::new(ptr::null_mut()),
    first: AtomicPtr::new(ptr::null_mut()),
};

/// Held while the list changes.
static TURN: Mutex<()> = Mutex::new(());

#[unsafe(export_name = "__jit_debug_register_code")]
#[inline(never)]
extern "C" fn stop_for_debugger() {
    // An empty function could be merged with another, or its calls dropped.
    black_box(&DESCRIPTOR);
}

/// A debugger knows of the file for as long as this lives, also one that attaches later.
pub struct Registration {
    /// Not a `Box`, since the list points to it too.
    entry: Arc<Entry>,
    _image: Vec<u8>,
}

impl Registration {
    pub fn new(image: Vec<u8>) -> Self {
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let (next, address, bytes) =
            (DESCRIPTOR.first.load(SeqCst), image.as_ptr().expose_provenance(), image.len() as u64);
        let this = Self {
            entry: Arc::new(Entry { next: next.into(), previous: AtomicPtr::default(), address, bytes }),
            _image: image,
        };
        // SAFETY: an entry lives for as long as it is in the list.
        unsafe { next.as_ref() }.inspect(|next| next.previous.store(this.pointer(), SeqCst));
        DESCRIPTOR.first.store(this.pointer(), SeqCst);
        this.announce(REGISTER);
        this
    }

    fn pointer(&self) -> *mut Entry {
        Arc::as_ptr(&self.entry).cast_mut()
    }

    fn announce(&self, action: u32) {
        DESCRIPTOR.relevant.store(self.pointer(), SeqCst);
        DESCRIPTOR.action.store(action, SeqCst);
        stop_for_debugger();
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let [next, previous] = [&self.entry.next, &self.entry.previous].map(|link| link.load(SeqCst));
        // SAFETY: an entry lives for as long as it is in the list.
        let (after, before) = unsafe { (next.as_ref(), previous.as_ref()) };
        before.map_or(&DESCRIPTOR.first, |before| &before.next).store(next, SeqCst);
        after.inspect(|after| after.previous.store(previous, SeqCst));
        self.announce(UNREGISTER);
    }
}
