//! `ferrocl build`: checks a file as `clBuildProgram` would, and writes what `CL_PROGRAM_BINARIES` would give.

use std::fs;
use std::path::PathBuf;

use crate::Failure;
use crate::source::Source;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    source: Source,
    /// Writes a program binary, for clCreateProgramWithBinary
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn build(options: &Options) -> Result<(), Failure> {
    let program = options.source.build(&options.source.read()?)?;
    if let Some(output) = &options.output {
        fs::write(output, program.binary()).map_err(|cause| format!("cannot write {}: {cause}", output.display()))?;
    }
    Ok(())
}
