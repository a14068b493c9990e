//! FerroCL's SPIR-V front end: a module for the OpenCL environment in, IR out.
//!
//! [`Binary`] splits the words into instructions. [`declare`] then reads all that is declared outside functions, and
//! [`function`] translates each body. Whatever OpenCL C has a built-in for is left to the table of built-ins.
//!
//! This is no validator. It refuses what it cannot give a meaning, and all else becomes valid IR. Where it can, it
//! refuses only a kernel and not the whole module.
#![forbid(unsafe_code)]

mod annotations;
mod binary;
mod constant;
mod declare;
mod entry_points;
mod environment;
mod error;
mod faults;
mod function;
mod kernel;
mod mangling;
mod prologue;
mod types;
mod unit;

pub use binary::Binary;
pub use environment::{Environment, VERSIONS};
pub use error::Error;
pub use unit::{Input, Specialisation};

/// Changes with the sources of this crate.
pub const FINGERPRINT: &str = env!("FINGERPRINT");

pub struct Compilation {
    pub module: ferrocl_ir::Module,
    /// They name the kernels and functions that were left out.
    pub warnings: Vec<String>,
}

pub fn compile(input: &Input) -> Result<Compilation, Error> {
    let mut unit = declare::translate(input)?;
    let initialisers = unit.describe_kernels()?;
    unit.add_prologues(&initialisers)?;
    let (mut module, mut faults) = (std::mem::take(unit.module()), unit.faults);
    if input.is_whole_program {
        faults.foresee_link(&module, &unit.imports);
    }
    faults.discard(&mut module, !input.is_whole_program);
    // Among other things, only this finds a result that is used where its definition does not dominate.
    if ferrocl_ir::verify(&module).is_err() {
        faults.verify_each(&module);
        faults.discard(&mut module, !input.is_whole_program);
        ferrocl_ir::verify(&module).map_err(|cause| error::error!("the module is not valid {cause}"))?;
    }
    Ok(Compilation { warnings: faults.outcome(&module)?, module })
}
