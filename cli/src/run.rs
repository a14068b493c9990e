//! `ferrocl run`: points the ICD loader at the driver, and becomes the program.

use std::convert::Infallible;
use std::env;
use std::ffi::OsString;
use std::io::ErrorKind;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use crate::Failure;

const DRIVER: &str = "libferrocl_icd.so";

/// The statuses that a shell gives.
const CANNOT_EXECUTE: u8 = 126;
const NOT_FOUND: u8 = 127;

#[derive(clap::Args)]
pub struct Options {
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

pub fn run(options: &Options) -> Result<Infallible, Failure> {
    // A bad setting is better reported here than as a program's failure to find a platform.
    ferrocl::Config::from_env()?;
    let driver = find_driver()?;
    let as_list = env::join_paths([&driver]).map_err(|error| format!("cannot use {}: {error}", driver.display()))?;
    let (program, arguments) = options.command.split_first().expect("a program is required");
    // ocl-icd takes a library in place of its folder of vendors. The Khronos loader then finds no vendors, and takes
    // the list of files.
    let error =
        Command::new(program).args(arguments).env("OCL_ICD_VENDORS", driver).env("OCL_ICD_FILENAMES", as_list).exec();
    let status = if error.kind() == ErrorKind::NotFound { NOT_FOUND } else { CANNOT_EXECUTE };
    Err(Failure { cause: format!("cannot run {}: {error}", program.display()), status })
}

/// Beside this program, as Cargo leaves it, or in `lib` beside its folder, as a prefix has it.
fn find_driver() -> Result<PathBuf, String> {
    let command = env::current_exe().map_err(|error| format!("cannot find this program's own path: {error}"))?;
    let places = [command.with_file_name(DRIVER), command.with_file_name("../lib").join(DRIVER)];
    places.iter().find_map(|place| place.canonicalize().ok()).ok_or_else(|| {
        let [beside, in_prefix] = places.each_ref().map(|place| place.display());
        format!("the driver is at neither {beside} nor {in_prefix}; `cargo build --release` builds it")
    })
}
