//! A file of kernels that is named on the command line, and its build.

mod log;

use std::fs;
use std::path::{Path, PathBuf};

use ferrocl::Config;
use ferrocl_runtime::{Built, Device, Program, Spirv};

use crate::Failure;
use crate::terminal::with_progress;

#[derive(clap::Args)]
pub struct Source {
    /// A file of OpenCL C or SPIR-V
    pub file: PathBuf,
    /// Options for the build, such as "-D SIZE=16"
    #[arg(long, default_value = "", hide_default_value = true, allow_hyphen_values = true)]
    options: String,
}

impl Source {
    /// Shows the build's log. Headers are looked for beside the file too.
    pub fn build(&self) -> Result<Program, Failure> {
        let name = self.file.display().to_string().replace(char::is_control, " ");
        let contents = fs::read(&self.file).map_err(|cause| format!("cannot read {name}: {cause}"))?;
        let folder = self.file.parent().filter(|folder| !folder.as_os_str().is_empty());
        let folder = folder.unwrap_or(Path::new(".")).to_string_lossy().replace('\\', r"\\").replace('"', r#"\""#);
        let (device, options) = (Device::new(Config::from_env()?), format!(r#"-I "{folder}" {}"#, self.options));
        let is_spirv = Spirv::is_meant(&contents) || self.file.extension().is_some_and(|ending| ending == "spv");
        if is_spirv && device.limits().spirv_versions().is_empty() {
            return Err(format!("{name} is SPIR-V, which the profile's device does not take").into());
        }
        let spirv = is_spirv.then(|| Spirv::read(&contents)).transpose();
        let spirv = spirv.map_err(|cause| format!("cannot read {name}: {cause}"))?;
        let Built { program, log } = with_progress(format!("building {name}"), || match &spirv {
            Some(spirv) => Program::build_spirv(&device, spirv, &options),
            None => Program::build(&device, &contents, &options),
        });
        anstream::eprint!("{}", log::decorate(&log, &name));
        Ok(program.map_err(|_| format!("cannot build {name}"))?)
    }
}
