//! FerroCL's SPIR-V front end: a module for the OpenCL environment in, IR out.
//!
//! [`Binary`] splits the words into instructions. [`declare`] then reads all that is declared outside functions, and
//! [`function`] translates each body. Whatever OpenCL C has a built-in for is left to the table of built-ins.
//!
//! This is no validator. It refuses what it cannot give a meaning, and all else becomes valid IR.
#![forbid(unsafe_code)]

mod annotations;
mod binary;
mod constant;
mod declare;
mod entry_points;
mod environment;
mod error;
mod function;
mod kernel;
mod types;
mod unit;

pub use binary::Binary;
pub use environment::{Environment, VERSIONS};
pub use error::Error;
pub use unit::{Input, Specialisation};

/// Changes with the sources of this crate.
pub const FINGERPRINT: &str = env!("FINGERPRINT");

pub fn compile(input: &Input) -> Result<ferrocl_ir::Module, Error> {
    let module = declare::translate(input)?;
    // Among other things, only this finds a result that is used where its definition does not dominate.
    ferrocl_ir::verify(&module).map_err(|cause| error::error!("the module is not valid {cause}"))?;
    Ok(module)
}
