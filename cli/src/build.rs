//! `ferrocl build`: checks a file as `clBuildProgram` would, and writes what `CL_PROGRAM_BINARIES` would give.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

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
        if identity(output).is_some_and(|output| Some(output) == identity(&options.source.file)) {
            return Err(format!("--output is {}, which is the source", output.display()).into());
        }
        fs::write(output, program.binary()).map_err(|cause| format!("cannot write {}: {cause}", output.display()))?;
    }
    Ok(())
}

/// The same for every name of one file.
fn identity(path: &Path) -> Option<(u64, u64)> {
    path.metadata().ok().map(|file| (file.dev(), file.ino()))
}
