//! FerroCL's compiler from IR to work-group functions.
//!
//! [`Footprint::of`] looks at a kernel when its program is built. At a launch, [`Variant::new`] says which code would
//! suit it, [`compile`] makes that code, and [`Executable::run`] runs work-groups of a [`Launch`] on it.
//!
//! Each module imports only from those that come before it in this order: `error`, `target`, `abi`, `analysis`, `edit`,
//! `optimise`, `vectorise`, `inline`, `group`, `backend`, `jit`, `check`, `debug`.

mod abi;
mod analysis;
mod backend;
pub mod check;
pub mod debug;
mod edit;
mod error;
#[cfg(test)]
mod file_tests;
mod group;
mod inline;
mod jit;
mod optimise;
mod target;
mod vectorise;

pub use abi::{
    Argument, Cuts, Extent, Footprint, Form, Host, Launch, Length, NdRange, PADDING, ParsePlanError, Plan, Reshape,
    TABLE_BYTES, Tile, Variables, Variant, WorkGroup,
};
pub use error::Error;
pub use jit::{
    Executable, Explanation, LineTable, PassRun, Remark, Unbundled, compile, cuts, depends_on_groups, explain,
    order_local_stores, relax_math,
};
pub use target::{Cpu, CpuLevel, Tier};
