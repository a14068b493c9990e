//! Typed buffers, and the types that they can hold.
#![allow(unsafe_code)]

use std::fmt;
use std::marker::PhantomData;

use ferrocl_runtime::{self as runtime, Memory, Result, error};

use crate::device::Device;

/// A type that the host and kernels can exchange as plain bytes.
///
/// Arrays stand for vectors: `[f32; 4]` is `float4`, and also `float3`, which has the same size.
///
/// # Safety
///
/// The type must have no padding, and every pattern of bits must be a valid value of it. A `#[repr(C)]` structure of
/// elements with no gaps between them qualifies.
pub unsafe trait Element: Copy + Send + Sync + 'static {}

macro_rules! elements {
    ($($type:ty)*) => {$(
        // SAFETY: a number has no padding, and no invalid value.
        unsafe impl Element for $type {}
    )*};
}
elements!(i8 u8 i16 u16 i32 u32 i64 u64 f32 f64);

// SAFETY: an array adds no padding to its elements.
unsafe impl<T: Element, const N: usize> Element for [T; N] {}

/// An array in the device's memory. Dropping it is always safe: commands keep what they use.
pub struct Buffer<T> {
    pub(crate) memory: Memory,
    pub(crate) device: runtime::Device,
    length: usize,
    element: PhantomData<T>,
}

impl<T: Element> Buffer<T> {
    /// A buffer of `length` elements, with all bits zero. Memory is committed as it is touched.
    ///
    /// # Errors
    ///
    /// If the device does not have that much memory.
    pub fn zeroed(device: &Device, length: usize) -> Result<Self> {
        let size = length.checked_mul(size_of::<T>());
        let size = size.ok_or_else(|| error!(InvalidBufferSize, "the size of {length} elements overflows"))?;
        Ok(Self { memory: Memory::new(&device.0, size)?, device: device.0.clone(), length, element: PhantomData })
    }

    /// A buffer with a copy of `values`. To avoid the copy, pass the slice itself to
    /// [`Launch::arg`](crate::Launch::arg).
    ///
    /// # Errors
    ///
    /// If the device does not have that much memory.
    pub fn from_slice(device: &Device, values: &[T]) -> Result<Self> {
        // SAFETY: the slice is only read, and the copy is over when the call returns.
        let original = unsafe { Memory::borrowed(values.as_ptr().cast_mut().cast(), size_of_val(values)) };
        let memory = runtime::copy_to_device(&device.0, original)?;
        Ok(Self { memory, device: device.0.clone(), length: values.len(), element: PhantomData })
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.length
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.length == 0
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Buffer<{}>[{}]", std::any::type_name::<T>(), self.length)
    }
}
