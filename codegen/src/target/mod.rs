//! The machine that code is made for, and how much of it a tier uses.

mod cpu;
mod registers;

pub use cpu::{Cpu, CpuLevel};
pub use registers::Registers;

/// The most work-items in a bundle.
pub const MAX_WIDTH: u16 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Tier {
    Interpret,
    /// One work-item at a time, with few passes.
    Quick,
    /// Bundles of work-items in 128-bit vectors.
    Vector,
    /// Bundles of work-items in the host's widest vectors.
    Wide,
}
