//! Safe views of the pointers that the application passes.
//!
//! The safety condition of every `unsafe fn` here is the application's side of the specification: a pointer is null, or
//! is valid for the items that go with it, for as long as the call or its command lasts.

use std::ffi::{CStr, c_char, c_void};
use std::slice;

use ferrocl_runtime::{self as runtime, Error, ErrorCode, NdRange, Result, ensure, error};
use opencl_sys::cl_uint;

/// A count and a pointer, which should be zero and null together.
#[derive(Clone, Copy)]
pub(crate) struct List<'a, T> {
    count: usize,
    items: Option<&'a [T]>,
}

impl<'a, T> List<'a, T> {
    /// The items, of which there may be none.
    pub fn optional(self, what: &str, code: ErrorCode) -> Result<&'a [T]> {
        match (self.count, self.items) {
            (0, None) => Ok(&[]),
            (1.., Some(items)) => Ok(items),
            (0, Some(_)) => Err(Error::new(code, format_args!("the {what} is not null, but its length is 0"))),
            (count, None) => Err(Error::new(code, format_args!("the {what} is null, but its length is {count}"))),
        }
    }

    /// At least one item.
    pub fn required(self, what: &str) -> Result<&'a [T]> {
        self.items.filter(|items| !items.is_empty()).ok_or_else(|| error!(InvalidValue, "the {what} is null or empty"))
    }
}

impl List<'_, *mut c_void> {
    /// That of the first object, or else zero.
    pub(crate) fn first_address(self) -> usize {
        self.items.and_then(<[_]>::first).map_or(0, |object| object.addr())
    }
}

pub(crate) unsafe fn list<'a, T>(count: cl_uint, items: *const T) -> List<'a, T> {
    // SAFETY: see the module's header.
    List { count: count as usize, items: unsafe { array(items, count as usize) } }
}

/// `None` if the pointer is null, or no array can be that long.
pub(crate) unsafe fn array<'a, T>(items: *const T, count: usize) -> Option<&'a [T]> {
    let possible = !items.is_null() && items.is_aligned() && std::alloc::Layout::array::<T>(count).is_ok();
    // SAFETY: see the module's header.
    possible.then(|| unsafe { slice::from_raw_parts(items, count) })
}

pub(crate) unsafe fn bytes<'a>(start: *const c_void, size: usize) -> Option<&'a [u8]> {
    // SAFETY: see the module's header.
    unsafe { array(start.cast(), size) }
}

pub(crate) unsafe fn read<T: Copy>(value: *const T) -> Option<T> {
    // SAFETY: see the module's header.
    (!value.is_null()).then(|| unsafe { value.read_unaligned() })
}

/// An origin or a region.
pub(crate) unsafe fn triple(values: *const usize) -> Result<[usize; 3]> {
    // SAFETY: see the module's header.
    unsafe { read(values.cast()) }.ok_or_else(|| error!(InvalidValue, "an origin or the region is null"))
}

pub(crate) unsafe fn text<'a>(text: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: see the module's header.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes())
}

/// Strings that end at their length, or at a NUL if they have none.
pub(crate) unsafe fn texts<'a>(
    count: cl_uint,
    texts: *const *const c_char,
    lengths: *const usize,
) -> Option<Vec<Option<&'a [u8]>>> {
    // SAFETY: see the module's header.
    unsafe {
        let lengths = array(lengths, count as usize);
        let one = |(index, &start): (usize, &*const c_char)| match lengths.map_or(0, |lengths| lengths[index]) {
            0 => text(start),
            length => bytes(start.cast(), length),
        };
        Some(array(texts, count as usize)?.iter().enumerate().map(one).collect())
    }
}

pub(crate) unsafe fn binaries<'a>(
    count: cl_uint,
    starts: *const *const u8,
    lengths: *const usize,
) -> Option<Vec<Option<&'a [u8]>>> {
    // SAFETY: see the module's header.
    unsafe {
        let (starts, lengths) = (array(starts, count as usize)?, array(lengths, count as usize)?);
        Some(starts.iter().zip(lengths).map(|(&start, &length)| array(start, length)).collect())
    }
}

/// Names and values, with the zero that ends them. Empty if the pointer is null.
pub(crate) unsafe fn properties<'a, T: Copy + Default + PartialEq>(start: *const T) -> &'a [T] {
    // SAFETY: see the module's header.
    unsafe { terminated(start, (0..).step_by(2)) }
}

/// A scheme and its numbers, up to the first zero. Empty if the pointer is null.
pub(crate) unsafe fn partition_properties<'a>(start: *const isize) -> &'a [isize] {
    // SAFETY: see the module's header.
    unsafe { terminated(start, 0..) }
}

unsafe fn terminated<'a, T: Copy + Default + PartialEq>(
    start: *const T,
    mut ends: impl Iterator<Item = usize>,
) -> &'a [T] {
    // SAFETY: see the module's header.
    unsafe {
        let end = ends.find(|&index| start.is_null() || start.add(index).read_unaligned() == T::default());
        end.and_then(|end| array(start, end + 1)).unwrap_or_default()
    }
}

/// Where a result goes, if the application wants it.
pub(crate) struct Out<T>(*mut T);

pub(crate) unsafe fn out<T>(destination: *mut T) -> Out<T> {
    Out(destination)
}

impl<T> Out<T> {
    pub const UNWANTED: Self = Self(std::ptr::null_mut());

    pub fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    pub fn set(self, value: T) {
        if self.is_wanted() {
            // SAFETY: `out` was promised a pointer that is null or valid.
            unsafe { self.0.write_unaligned(value) };
        }
    }
}

/// Where a list of results goes, if the application wants it.
pub(crate) struct OutList<T> {
    capacity: usize,
    start: *mut T,
}

pub(crate) unsafe fn out_list<T>(capacity: cl_uint, start: *mut T) -> OutList<T> {
    OutList { capacity: capacity as usize, start }
}

impl<T> OutList<T> {
    pub fn is_wanted(&self) -> bool {
        !self.start.is_null()
    }

    pub fn require_room(&self, count: usize) -> Result<()> {
        let capacity = self.capacity;
        ensure!(
            !self.is_wanted() || count <= capacity,
            InvalidValue,
            "the list has room for {capacity} of {count} items"
        );
        Ok(())
    }

    /// Takes only as many items as there is room for.
    pub fn fill(self, items: impl IntoIterator<Item = T>) {
        let room = if self.is_wanted() { self.capacity } else { 0 };
        for (index, item) in (0..room).zip(items) {
            // SAFETY: `out_list` was promised room for `capacity` items.
            unsafe { self.start.add(index).write_unaligned(item) };
        }
    }
}

/// The application's own memory, whose size follows from the other arguments of the call.
#[derive(Clone, Copy)]
pub(crate) struct HostPointer(*mut u8);

pub(crate) unsafe fn host(start: *const c_void) -> HostPointer {
    HostPointer(start.cast_mut().cast())
}

impl HostPointer {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> usize {
        self.0.addr()
    }

    /// `size` must be the size that the specification gives to the memory, in the call that passed the pointer.
    pub fn memory(self, size: usize) -> Result<runtime::Memory> {
        ensure!(!self.is_null(), InvalidValue, "the host pointer is null");
        ensure!(
            self.address().checked_add(size).is_some(),
            InvalidValue,
            "{size} bytes at {:p} do not fit in memory",
            self.0
        );
        // SAFETY: `host` was promised memory of the specified size, for as long as it is used.
        Ok(unsafe { runtime::Memory::borrowed(self.0, size) })
    }
}

/// The range of a launch. A null global size is an empty one.
pub(crate) unsafe fn sizes(
    dimensions: cl_uint,
    offset: *const usize,
    global: *const usize,
    local: *const usize,
) -> Result<NdRange> {
    let mut range = NdRange::empty(dimensions as usize)?;
    // SAFETY: see the module's header.
    let [offset, global, local] = [offset, global, local].map(|sizes| unsafe { array(sizes, dimensions as usize) });
    range.offset = NdRange::pad(offset.unwrap_or_default(), 0);
    range.global = NdRange::pad(global.unwrap_or(&[0; 3][..dimensions as usize]), 1);
    range.local = local.map(|local| NdRange::pad(local, 1));
    Ok(range)
}
