//! FerroCL's SPIR-V front end: a module for the OpenCL environment in, IR out.
//!
//! [`Binary`] splits the words into instructions. [`unit`] then reads all that is declared outside functions, and
//! [`function`] translates each body. Whatever OpenCL C has a built-in for is left to that front end.
//!
//! This is no validator. It refuses what it cannot give a meaning, and all else becomes valid IR.
#![forbid(unsafe_code)]

mod annotations;
mod binary;
mod constant;
mod environment;
mod error;
mod function;
mod kernel;
mod specialise;
mod types;
mod unit;

use std::collections::BTreeMap;

pub use binary::Binary;
pub use environment::{Environment, VERSIONS};
pub use error::Error;
use ferrocl_clc::{Device, Options};

/// Changes with the sources of this crate.
pub const FINGERPRINT: &str = env!("FINGERPRINT");

/// The bits of specialisation constants, by their `SpecId`.
pub type Specialisation = BTreeMap<u32, u64>;

pub struct Input<'a> {
    pub binary: &'a Binary,
    pub specialisation: &'a Specialisation,
    pub options: &'a Options,
    pub device: &'a Device<'a>,
}

pub fn compile(input: &Input) -> Result<ferrocl_ir::Module, Error> {
    let module = unit::translate(input)?;
    // Among other things, only this finds a result that is used where its definition does not dominate.
    ferrocl_ir::verify(&module).map_err(|cause| error::error!("the module is not valid {cause}"))?;
    Ok(module)
}
