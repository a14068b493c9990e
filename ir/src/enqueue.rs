//! What a kernel can ask through [`HostCall::Enqueue`](crate::HostCall::Enqueue).
//!
//! Queues and events are numbers, of which 0 is none. A block is the [`block`](crate::Kernel::block) of a kernel.

/// An `ndrange_t` has this many words: the number of dimensions in 32 bits, and then three offsets, three global sizes
/// and three local sizes. Local sizes that are all 0 leave the choice to the runtime.
pub const RANGE_WORDS: usize = 10;
pub const RANGE_BYTES: u64 = 8 * RANGE_WORDS as u64;

/// Each takes up to two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Request {
    DefaultQueue,
    /// `(words, their number)`. The words are the queue, whether an event is wanted, the length of the wait list and its
    /// address. A kernel has more than a marker: the address of its range, its block, the address of what that has
    /// captured, and the size of each `local` argument. The answer is the event, 0, or a negative code.
    Command,
    CreateUserEvent,
    /// `(event)`
    RetainEvent,
    /// `(event)`
    ReleaseEvent,
    /// `(event)`
    IsValidEvent,
    /// `(event, status)`
    SetUserEventStatus,
    /// `(event, address of two words)`
    CaptureProfilingInfo,
    /// `(block)`
    WorkGroupSize,
    /// `(block)`
    PreferredWorkGroupSizeMultiple,
    /// `(block)`
    MaxSubGroupSize,
    /// `(block)`
    MaxSubGroupCount,
    /// `(block, address of a range)`
    SubGroupCount,
    /// `(block, count)`
    LocalSizeForSubGroupCount,
}

impl Request {
    pub fn from_code(code: u64) -> Option<Self> {
        use Request::*;
        #[rustfmt::skip]
        let all = [
            DefaultQueue, Command, CreateUserEvent, RetainEvent, ReleaseEvent, IsValidEvent, SetUserEventStatus,
            CaptureProfilingInfo, WorkGroupSize, PreferredWorkGroupSizeMultiple, MaxSubGroupSize, MaxSubGroupCount,
            SubGroupCount, LocalSizeForSubGroupCount,
        ];
        all.into_iter().find(|&request| request as u64 == code)
    }
}

/// Why a command is not enqueued, with the values of OpenCL C's `CLK_` macros.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    OutOfResources = -5,
    InvalidArgSize = -51,
    InvalidEventWaitList = -57,
    EventAllocation = -100,
    Unspecified = -101,
    InvalidQueue = -102,
    InvalidRange = -160,
    QueueFull = -161,
}
