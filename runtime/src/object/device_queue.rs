//! Queues on the device. They put nothing in order, so one is only a name and an amount of room.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};

use ferrocl_ir::enqueue::Request;

/// Gives the bytes that a running kernel's pointer leads to, if there are so many.
pub(crate) type KernelMemory<'a> = &'a dyn Fn(u64, usize) -> Option<&'a [u8]>;

/// Answers one launch's requests. It must not panic.
pub(crate) trait Enqueuer: Send + Sync {
    fn serve(&self, request: Request, operands: [u64; 2], memory: KernelMemory) -> i64;
}

#[derive(Clone)]
pub struct DeviceQueue(Arc<Shared>);

struct Shared {
    /// The bytes of its `queue_t`.
    handle: [u8; 8],
    size: usize,
    used: AtomicUsize,
}

impl DeviceQueue {
    pub fn new(size: usize) -> Self {
        static NEXT_HANDLE: AtomicU64 = AtomicU64::new(1);
        let handle = NEXT_HANDLE.fetch_add(1, Ordering::Relaxed).to_le_bytes();
        Self(Arc::new(Shared { handle, size, used: AtomicUsize::new(0) }))
    }

    pub fn size(&self) -> usize {
        self.0.size
    }

    /// No other queue of the process has the same.
    pub fn handle(&self) -> u64 {
        u64::from_le_bytes(self.0.handle)
    }

    pub(crate) fn as_argument(&self) -> &[u8] {
        &self.0.handle
    }

    pub(crate) fn take_room(&self, bytes: usize) -> Option<QueueRoom> {
        let add = |used: usize| used.checked_add(bytes).filter(|&total| total <= self.0.size);
        self.0.used.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add).ok()?;
        Some(QueueRoom { queue: self.clone(), bytes })
    }
}

/// A part of a queue, which is given back on drop.
pub(crate) struct QueueRoom {
    queue: DeviceQueue,
    bytes: usize,
}

impl Drop for QueueRoom {
    fn drop(&mut self) {
        self.queue.0.used.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}
