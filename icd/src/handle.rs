//! Handles: the pointers that stand for objects in the C API.
//!
//! An object lives in a slot of its type's table. Slots are never freed and are reused late, and a handle is checked by
//! its address alone, so one that is null, destroyed, foreign or of the wrong type is an error and not a crash. Looking
//! one up takes no lock, which lets a forked child use the handles that it inherited.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::cell::UnsafeCell;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::sync::Mutex;
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicUsize, Ordering};
use std::{mem, ptr};

use ferrocl_runtime::{self as runtime, ErrorCode, Result, error, lock};
use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::cl_uint;

use crate::settings;

/// A slot is not reused until this many others of its type have been freed after it.
const QUARANTINE: usize = 1024;
/// The number of slots in a table's first chunk. Each further chunk is twice the size of the last.
const FIRST_CHUNK: usize = 256;

/// What a loader that has version 2 of `cl_khr_icd` wants to find in every object.
static DISPATCH_DATA: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());

/// What the loader expects at the start of every object.
#[repr(C)]
pub(crate) struct Header {
    dispatch: &'static MaybeUninit<cl_icd_dispatch>,
    dispatch_data: AtomicPtr<c_void>,
}

impl Header {
    pub const fn new() -> Self {
        Self { dispatch: Self::TABLE, dispatch_data: AtomicPtr::new(ptr::null_mut()) }
    }

    /// Gives the data to this object, and to all that are made from now on.
    pub fn set_dispatch_data(&self, data: *mut c_void) {
        DISPATCH_DATA.store(data, Ordering::Relaxed);
        self.take_dispatch_data();
    }

    /// A root device does this each time that it is handed out, since it may be older than the loader that asks.
    pub fn take_dispatch_data(&self) {
        self.dispatch_data.store(DISPATCH_DATA.load(Ordering::Relaxed), Ordering::Relaxed);
    }
}

/// The table of all entry points, which the layer that has them supplies. Two of its slots hold a tag, and no function.
pub(crate) trait Dispatch {
    const TABLE: &'static MaybeUninit<cl_icd_dispatch>;
}

pub(crate) trait Object: Send + Sync + Sized + 'static {
    const NAME: &str;
    /// What a bad handle gets where one of this type is expected.
    const INVALID: ErrorCode;
    fn table() -> &'static Table<Self>;
}

macro_rules! object {
    ($type:ty, $name:literal, $invalid:ident) => {
        impl $crate::handle::Object for $type {
            const NAME: &str = $name;
            const INVALID: ErrorCode = ErrorCode::$invalid;

            fn table() -> &'static $crate::handle::Table<Self> {
                static TABLE: $crate::handle::Table<$type> = $crate::handle::Table::new();
                &TABLE
            }
        }
    };
}
pub(crate) use object;

/// All zeros is a valid, vacant slot.
#[repr(C)]
struct Slot<T> {
    header: UnsafeCell<MaybeUninit<Header>>,
    /// The application's references and all [`Handle`]s. `value` is initialised exactly when this is not zero.
    holders: AtomicUsize,
    /// The application's references alone.
    references: AtomicU32,
    value: UnsafeCell<MaybeUninit<T>>,
}

// SAFETY: the cells are written only while the slot is vacant, by the one thread that has it; holders only read.
unsafe impl<T: Send + Sync> Sync for Slot<T> {}

pub(crate) struct Table<T: Object> {
    chunks: [AtomicPtr<Slot<T>>; 24],
    /// How many slots have ever been handed out.
    used: AtomicUsize,
    vacant: runtime::ProcessLocal<Mutex<VecDeque<&'static Slot<T>>>>,
}

impl<T: Object> Table<T> {
    pub const fn new() -> Self {
        Self {
            chunks: [const { AtomicPtr::new(ptr::null_mut()) }; _],
            used: AtomicUsize::new(0),
            vacant: runtime::ProcessLocal::new(),
        }
    }

    fn find(&self, address: usize) -> Option<&'static Slot<T>> {
        self.chunks.iter().enumerate().find_map(|(level, chunk)| {
            let chunk = chunk.load(Ordering::Acquire);
            let offset = address.wrapping_sub(chunk.addr());
            let index = offset / size_of::<Slot<T>>();
            let is_slot =
                !chunk.is_null() && index < FIRST_CHUNK << level && offset.is_multiple_of(size_of::<Slot<T>>());
            // SAFETY: the index is within the chunk, which is never freed.
            is_slot.then(|| unsafe { &*chunk.add(index) })
        })
    }

    fn take_vacant(&self) -> Option<&'static Slot<T>> {
        let mut vacant = lock(self.vacant.get());
        if vacant.len() > QUARANTINE {
            return vacant.pop_front();
        }
        // Chunks are made under the lock.
        let position = self.used.load(Ordering::Relaxed) + FIRST_CHUNK;
        let level = (position / FIRST_CHUNK).ilog2() as usize;
        let (chunk, length) = (self.chunks.get(level)?, FIRST_CHUNK << level);
        if chunk.load(Ordering::Acquire).is_null() {
            // SAFETY: the layout is not empty.
            chunk.store(
                unsafe { alloc::alloc_zeroed(Layout::array::<Slot<T>>(length).ok()?) }.cast(),
                Ordering::Release,
            );
        }
        let chunk = ptr::NonNull::new(chunk.load(Ordering::Acquire))?;
        self.used.fetch_add(1, Ordering::Relaxed);
        // SAFETY: `position` is less than twice `length`, and the chunk is never freed.
        Some(unsafe { chunk.add(position - length).as_ref() })
    }
}

/// Keeps an object alive, like an `Arc`. The count that the application sees does not include these.
pub(crate) struct Handle<T: Object>(&'static Slot<T>);

impl<T: Object> Handle<T> {
    pub fn new(value: T) -> Result<Self> {
        let slot =
            T::table().take_vacant().ok_or_else(|| error!(OutOfHostMemory, "no room for another {}", T::NAME))?;
        // SAFETY: the slot is vacant and ours, and no one reads its value until `holders` says so.
        unsafe {
            (*slot.header.get()).write(Header::new()).take_dispatch_data();
            (*slot.value.get()).write(value);
        }
        slot.holders.store(1, Ordering::Release);
        Ok(Self(slot))
    }

    /// The live object of this type at `address`, which may be anything at all.
    pub fn find(address: usize) -> Option<Self> {
        let slot = T::table().find(address)?;
        slot.holders.fetch_update(Ordering::Acquire, Ordering::Relaxed, |count| (count > 0).then(|| count + 1)).ok()?;
        Some(Self(slot))
    }

    pub fn get(raw: *mut c_void) -> Result<Self> {
        Self::get_or(raw, T::INVALID)
    }

    pub fn get_or(raw: *mut c_void, code: ErrorCode) -> Result<Self> {
        Self::find(raw.addr())
            .ok_or_else(|| ferrocl_runtime::Error::new(code, format_args!("{raw:p} is not a valid {}", T::NAME)))
    }

    pub fn header(&self) -> &Header {
        // SAFETY: this handle is one of the holders, so the header has been written.
        unsafe { (*self.0.header.get()).assume_init_ref() }
    }

    pub fn raw(&self) -> *mut c_void {
        ptr::from_ref(self.0).cast_mut().cast()
    }

    /// Makes this hold a reference of the application's.
    pub fn retain(self) -> *mut c_void {
        if self.0.references.fetch_add(1, Ordering::Release) == 0 {
            count_held(T::NAME, 1);
        }
        mem::ManuallyDrop::new(self).raw()
    }

    /// Gives up a reference of the application's.
    pub fn release(self) -> Result<()> {
        let before = self.0.references.fetch_update(Ordering::Acquire, Ordering::Relaxed, |count| count.checked_sub(1));
        let none_left = |_| {
            ferrocl_runtime::Error::new(T::INVALID, format_args!("the {} has no reference left to release", T::NAME))
        };
        if before.map_err(none_left)? == 1 {
            count_held(T::NAME, -1);
        }
        drop(Self(self.0));
        Ok(())
    }

    pub fn reference_count(&self) -> cl_uint {
        self.0.references.load(Ordering::Relaxed)
    }
}

impl<T: Object> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: this handle is one of the holders, so the value is initialised and stays so.
        unsafe { (*self.0.value.get()).assume_init_ref() }
    }
}

impl<T: Object> Clone for Handle<T> {
    fn clone(&self) -> Self {
        self.0.holders.fetch_add(1, Ordering::Relaxed);
        Self(self.0)
    }
}

impl<T: Object> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.0, other.0)
    }
}

impl<T: Object> Drop for Handle<T> {
    fn drop(&mut self) {
        if self.0.holders.fetch_sub(1, Ordering::AcqRel) == 1 {
            // SAFETY: this was the last holder, and `find` makes no new one once the count is zero.
            unsafe { (*self.0.value.get()).assume_init_drop() };
            lock(T::table().vacant.get()).push_back(self.0);
        }
    }
}

/// Lets `ferrocl run` see what is made, and what is never released.
pub(crate) fn count_held(type_name: &str, change: i64) {
    let Ok(config) = settings::config() else { return };
    if let Some(supervisor) = runtime::Supervisor::of(config) {
        supervisor.count_held(config.checks, type_name, change);
    }
}

pub(crate) fn retain<T: Object>(raw: *mut c_void) -> Result<()> {
    Handle::<T>::get(raw)?.retain();
    Ok(())
}

pub(crate) fn release<T: Object>(raw: *mut c_void) -> Result<()> {
    let handle = Handle::<T>::get(raw)?;
    // A callback that is due may hold the object, and the program may end right after this call.
    if handle.reference_count() == 1 {
        runtime::await_callbacks();
    }
    runtime::awaiting_own_callbacks(|| handle.release())
}
