//! `ferrocl run`: points the ICD loader at the driver, runs the program, and says what its kernels did wrong.

mod aftermath;
mod child;
mod loader;

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use ferrocl::internal::{Folder, Suppressions, built_in_profile};
use ferrocl::{Checks, Config};

use crate::Failure;
use crate::layout::find_driver;
use aftermath::Aftermath;

/// The program succeeded, and there are findings.
const HAS_FINDINGS: u8 = 3;
/// The statuses that a shell gives.
const CANNOT_EXECUTE: u8 = 126;
const NOT_FOUND: u8 = 127;

#[derive(clap::Args)]
pub struct Options {
    /// Looks for faults, ends with a summary and fails if there are any
    ///
    /// KINDS is a list of bounds, race, barrier, uninit, arith and api. Without it, FERROCL_CHECK holds, or else all.
    #[arg(long, value_name = "KINDS", require_equals = true, value_parser = valid_kinds)]
    check: Option<Option<String>>,
    /// Accepts the findings that this file lists, one JSON object on each line
    #[arg(long, value_name = "FILE", requires = "check")]
    suppress: Vec<PathBuf>,
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

fn valid_kinds(kinds: &str) -> ferrocl::Result<String> {
    kinds.parse::<Checks>().map(|_| kinds.into())
}

pub fn run(options: &Options) -> Result<ExitCode, Failure> {
    if options.check == Some(None)
        && let [kinds, separator, ..] = &options.command[..]
        && separator == "--"
        && kinds.to_string_lossy().parse::<Checks>().is_ok()
    {
        return Err(format!("write --check={} with its equals sign", kinds.display()).into());
    }
    // A bad setting is better reported here than as a program's failure to find a platform.
    let config = Config::from_env()?;
    let suppressions = options.suppress.iter().map(|path| read_suppressions(path)).collect::<Result<Vec<_>, _>>()?;
    let mut command = command(options, &config)?;
    let cannot_run = |error: io::Error| Failure {
        status: if error.kind() == ErrorKind::NotFound { NOT_FOUND } else { CANNOT_EXECUTE },
        cause: format!("cannot run {}: {error}", options.command[0].display()),
    };
    let temporary = match tempfile::Builder::new().prefix("ferrocl-").tempdir() {
        Ok(temporary) => temporary,
        // Merely running a program needs no writable disk.
        Err(_) if options.check.is_none() => return Err(cannot_run(command.exec())),
        Err(error) => return Err(format!("--check needs a temporary folder: {error}").into()),
    };
    let folder = Folder(temporary.path().into());
    let unusable = |error: io::Error| format!("cannot use {}: {error}", folder.0.display());
    folder.set_suppressions(&suppressions.join("\n")).map_err(unusable)?;

    let (process, status) = child::run(command.env(Folder::VARIABLE, &folder.0)).map_err(cannot_run)?;
    let aftermath = Aftermath::read(&folder, process, status).map_err(unusable)?;
    drop(temporary);
    aftermath.report_leaks(config.check_report.as_deref());
    let has_findings = options.check.is_some() && aftermath.summarise() > 0;
    aftermath.explain_deaths(options.check.is_some() || config.checks != Checks::NONE);
    Ok(match status.signal() {
        Some(signal) => child::die_of(signal),
        None if status.success() && has_findings => HAS_FINDINGS.into(),
        None => status.code().map_or(ExitCode::FAILURE, |code| (code as u8).into()),
    })
}

fn command(options: &Options, config: &Config) -> Result<Command, String> {
    let mut command = Command::new(&options.command[0]);
    loader::point_at(&find_driver()?, command.args(&options.command[1..]))?;
    match &options.check {
        Some(Some(kinds)) => command.env("FERROCL_CHECK", kinds),
        Some(None) if config.checks == Checks::NONE => command.env("FERROCL_CHECK", "all"),
        _ => &mut command,
    };
    // Processes that start in other folders must use the same files.
    let profile = env::var_os("FERROCL_PROFILE").map(PathBuf::from).filter(|name| built_in_profile(name).is_none());
    let files = [
        ("FERROCL_CHECK_REPORT", &config.check_report),
        ("FERROCL_TRACE", &config.trace),
        ("FERROCL_PROFILE", &profile),
    ];
    command.envs(files.into_iter().filter_map(|(name, file)| Some((name, path::absolute(file.as_ref()?).ok()?))));
    Ok(command)
}

/// The file's text, which is valid.
fn read_suppressions(path: &Path) -> Result<String, String> {
    let bytes = fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned();
    text.parse::<Suppressions>().map(|_| text).map_err(|cause| format!("{}, {cause}", path.display()))
}
