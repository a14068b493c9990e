//! Shuffling: random orders of commands and work-groups, and junk in fresh memory, all from one seed.

mod rng;
mod scheduler;

pub(super) use scheduler::SeededScheduler;
