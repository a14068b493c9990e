//! Queues and events.
#![allow(unsafe_code)]

use std::fmt;

use ferrocl_runtime::{self as runtime, Command, Memory, Region, Result, Status, ensure, error};

use crate::buffer::{Buffer, Element};
use crate::device::Device;

/// Runs commands one after another. Commands on different queues run at the same time, unless events order them.
pub struct Queue(pub(crate) runtime::Queue);

impl Queue {
    /// An empty queue.
    pub fn new(device: &Device) -> Self {
        Self(runtime::Queue::new(&device.0, runtime::QueueMode::default()))
    }

    /// Waits for the commands in the queue, and returns a copy of the buffer.
    ///
    /// # Errors
    ///
    /// If an earlier launch on this queue could not run and no call has said so yet, if the buffer is another
    /// device's, or if memory runs out.
    pub fn read<T: Element>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        self.0.device().require_kin(&buffer.device, "the buffer")?;
        let mut values = Vec::<T>::new();
        values
            .try_reserve_exact(buffer.len())
            .map_err(|cause| error!(OutOfHostMemory, "no room for a copy of the buffer: {cause}"))?;
        // SAFETY: the vector has room for the buffer's bytes, the copy is over when `run` returns, and any bytes are
        // valid elements.
        unsafe {
            let destination = Memory::borrowed(values.as_mut_ptr().cast(), buffer.memory.size());
            self.copy("read", buffer.memory.clone(), destination)?;
            values.set_len(buffer.len());
        }
        Ok(values)
    }

    /// Waits for the commands in the queue, and replaces the buffer's elements with `values`.
    ///
    /// # Errors
    ///
    /// If the lengths differ, or as for [`read`](Self::read).
    pub fn write<T: Element>(&self, buffer: &mut Buffer<T>, values: &[T]) -> Result<()> {
        self.0.device().require_kin(&buffer.device, "the buffer")?;
        let (length, given) = (buffer.len(), values.len());
        ensure!(length == given, InvalidValue, "the buffer has {length} elements, and the slice has {given}");
        // SAFETY: the slice is only read, and the copy is over when `run` returns.
        let source = unsafe { Memory::borrowed(values.as_ptr().cast_mut().cast(), size_of_val(values)) };
        self.copy("write", source, buffer.memory.clone())
    }

    fn copy(&self, name: &'static str, source: Memory, destination: Memory) -> Result<()> {
        self.0.run(Command::copy(Region::whole(source), Region::whole(destination)).named(Some(name)), &[]).map(drop)
    }

    /// Waits for the commands in the queue.
    ///
    /// # Errors
    ///
    /// As for [`read`](Self::read).
    pub fn finish(&self) -> Result<()> {
        self.0.finish()
    }
}

impl fmt::Debug for Queue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Queue").finish_non_exhaustive()
    }
}

/// A launch that has been enqueued. It runs whether or not its event is kept.
#[derive(Clone)]
pub struct Event(pub(crate) runtime::Event);

impl Event {
    /// Waits for the launch, and helps to run it.
    ///
    /// # Errors
    ///
    /// If the launch could not run, or one that it was to come after could not.
    pub fn wait(&self) -> Result<()> {
        self.0.wait()
    }

    /// Whether the launch has succeeded or failed, so that [`wait`](Self::wait) would return at once.
    pub fn is_finished(&self) -> bool {
        matches!(self.0.poll(), Ok(Status::Finished) | Err(_))
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Event").field(&self.0.status()).finish()
    }
}
