//! A file of kernels that is named on the command line, and its build.

mod log;

use std::fs;
use std::path::{self, PathBuf};

use ferrocl::Config;
use ferrocl::internal::{Built, Device, Program};

use crate::Failure;
use crate::terminal::with_progress;

/// What a build calls the text that it is given.
pub const MAIN_FILE: &str = "<source>";

#[derive(clap::Args)]
pub struct Source {
    /// A file of OpenCL C
    pub file: PathBuf,
    /// Options for the build, such as "-D SIZE=16"
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    options: String,
}

impl Source {
    pub fn read(&self) -> Result<Vec<u8>, String> {
        fs::read(&self.file).map_err(|cause| format!("cannot read {}: {cause}", self.file.display()))
    }

    /// Shows the build's log. Headers are looked for beside the file too.
    pub fn build(&self, contents: &[u8]) -> Result<Program, Failure> {
        let name = self.file.display().to_string();
        let file = path::absolute(&self.file).map_err(|cause| format!("cannot find {name}: {cause}"))?;
        let folder = file.parent().unwrap_or(&file).to_string_lossy();
        let folder = shlex::try_quote(&folder).map_err(|cause| format!("cannot use {name}: {cause}"))?;
        let (device, options) = (Device::new(Config::from_env()?), format!("-I {folder} {}", self.options));
        let Built { program, log } =
            with_progress(format!("building {name}"), || Program::build(&device, contents, &options));
        anstream::eprint!("{}", log::decorate(&log, &name));
        Ok(program.map_err(|_| format!("cannot build {name}"))?)
    }
}
