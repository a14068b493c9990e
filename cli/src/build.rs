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
    let program = options.source.build()?;
    if let Some(output) = &options.output {
        // The comparison opens both, which for a pipe might never end.
        let (source, are_files) = (&options.source.file, output.is_file() && options.source.file.is_file());
        if are_files && same_file::is_same_file(output, source).unwrap_or(false) {
            return Err(format!("--output is {}, which is the source", output.display()).into());
        }
        fs::write(output, program.binary()).map_err(|cause| format!("cannot write {}: {cause}", output.display()))?;
    }
    Ok(())
}
