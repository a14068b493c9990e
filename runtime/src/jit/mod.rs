//! Native code for kernels: which variant a launch gets, and when a faster one is worth its compile.
//!
//! Under [`Tier::Auto`](crate::config::Tier::Auto) a launch starts on what is at hand (`select`). The time that it loses
//! there is counted, and once that would have paid for the right code, this is asked for (`upgrade`). One queue of
//! compiles serves all kernels (`background`), and launches move to new code between two batches.
//!
//! All times are nanoseconds for which one thread has run, summed over threads. They are measured, but for the guess on
//! which a kernel's first code is chosen (`guess`).

mod background;
mod compile;
mod debugging;
mod guess;
mod select;
#[cfg(test)]
mod tests;
mod trials;
mod upgrade;

pub(crate) use background::busy_compilers;
pub(crate) use guess::Share;
pub(crate) use select::Selection;
pub(crate) use upgrade::Upgrade;

/// A batch of work-groups that has run.
#[derive(Clone, Copy)]
pub(crate) struct Batch {
    pub plan: usize,
    pub work_items: u64,
    pub time: u64,
    /// What the rest of the launch would take at that pace.
    pub time_to_come: u64,
    /// The launch has no use for all of the device's threads.
    pub leaves_room: bool,
}
