//! `ferrocl run`: points the ICD loader at the driver, runs the program, and says what its kernels did wrong.

mod junit;
mod lcov;
#[cfg(target_os = "linux")]
mod linux;
mod output;
mod report;
mod sarif;
mod times;
#[cfg(windows)]
mod windows;

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{self, Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs};

use ferrocl::{Checks, Config};
use ferrocl_runtime::{Alarm, COVERAGE_VARIABLE, Folder, Suppressions, built_in_profile, print_error};
use tempfile::TempDir;

use crate::Failure;
use crate::layout::find_driver;
use crate::os::child;
#[cfg(target_os = "linux")]
use linux::point_at;
use output::Output;
pub use report::Objection;
use report::Report;
use times::Timeline;
#[cfg(windows)]
use windows::point_at;

/// The statuses that a shell gives.
const CANNOT_EXECUTE: u8 = 126;
const NOT_FOUND: u8 = 127;

#[derive(clap::Args)]
pub struct Options {
    /// Looks for faults, ends with a summary and fails if there are any
    ///
    /// KINDS is a list of bounds, race, barrier, uninit, arith, api and leak. Without it, FERROCL_CHECK holds, or else
    /// all, which is every kind but leak.
    #[arg(long, value_name = "KINDS", require_equals = true, value_parser = valid_kinds)]
    check: Option<Option<String>>,
    /// Accepts the findings that this file lists, one JSON object on each line
    #[arg(long, value_name = "FILE", requires = "check")]
    suppress: Vec<PathBuf>,
    /// Also writes the findings to this file, as SARIF
    #[arg(long, value_name = "FILE", requires = "check")]
    sarif: Option<PathBuf>,
    /// Also writes the findings to this file, as JUnit XML
    #[arg(long, value_name = "FILE", requires = "check")]
    junit: Option<PathBuf>,
    /// Writes the kernels' line and branch coverage to this file, in lcov's format
    ///
    /// Sources that are no files go to the folder of FERROCL_DUMP, or else to FILE.sources.
    #[arg(long, value_name = "FILE")]
    coverage: Option<PathBuf>,
    /// Ends with a table of kernels by time
    #[arg(long)]
    times: bool,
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
    let (sarif, junit) = (Output::open(options.sarif.as_deref())?, Output::open(options.junit.as_deref())?);
    let coverage = Output::open(options.coverage.as_deref())?;
    let mut command = command(options, &config);
    let vendors = point_at(&find_driver()?, &mut command)?;
    let cannot_run = |error: io::Error| Failure {
        status: if error.kind() == ErrorKind::NotFound { NOT_FOUND } else { CANNOT_EXECUTE },
        cause: format!("cannot run {}: {error}", options.command[0].display()),
    };
    let (temporary, alarm) = match prepare_folder(&suppressions.join("\n")) {
        Ok(prepared) => prepared,
        // Merely running a program needs no writable disk.
        Err(_) if options.check.is_none() && !options.times && coverage.is_none() => {
            return Err(cannot_run(child::become_program(&mut command)));
        }
        Err(error) => return Err(format!("the run needs a temporary folder to keep its records in: {error}").into()),
    };
    let folder = Folder(temporary.path().into());
    let timeline = options.times.then(|| Timeline::new(config.trace.clone().unwrap_or_else(|| folder.0.join("trace"))));
    command.envs(timeline.as_ref().filter(|_| config.trace.is_none()).map(|it| ("FERROCL_TRACE", &it.path)));
    command.envs(coverage.as_ref().map(|_| (COVERAGE_VARIABLE, &folder.0)));
    let end = child::run(command.env(Folder::VARIABLE, &folder.0)).map_err(cannot_run)?;
    let alarm = alarm.cause();
    let mut report = Report::read(&folder, alarm.clone(), &end);
    report.add_leaks(&folder, config.check_report.as_deref());
    let gap = report.gap().map(|(_, cause)| cause);
    let outcomes = [
        sarif.map(|file| file.write(&sarif::write(&report.findings(), gap.as_deref()))),
        junit.map(|file| file.write(&junit::write(&report.findings(), gap.as_deref()))),
        alarm.filter(|_| coverage.is_some()).map(|cause| Err(format!("coverage may have been lost: {cause}"))),
        coverage.map(|file| file.write(&lcov::write(&folder.0)?)),
        timeline.map(|timeline| timeline.table().map(|table| print_error(&table))),
    ];
    drop(temporary);
    if let Some(mut vendors) = vendors {
        // A process in the background may have yet to look for platforms.
        vendors.disable_cleanup(end.has_survivors);
    }

    let objection = options.check.as_ref().and_then(|_| report.summarise());
    let failures = Vec::from_iter(outcomes.into_iter().flatten().filter_map(Result::err));
    failures.iter().for_each(|cause| print_error(cause));
    let objection = objection.or(failures.first().map(|_| Objection::LostFindings));
    report.explain_deaths(options.check.is_some() || config.checks != Checks::NONE);
    Ok(match objection {
        Some(objection) if end.status.success() => (objection as u8).into(),
        _ => child::pass_on(end.status),
    })
}

fn prepare_folder(suppressions: &str) -> io::Result<(TempDir, Alarm)> {
    let temporary = tempfile::Builder::new().prefix("ferrocl-").tempdir()?;
    Folder(temporary.path().into()).set_suppressions(suppressions)?;
    Alarm::set(temporary.path()).map(|alarm| (temporary, alarm))
}

fn command(options: &Options, config: &Config) -> Command {
    let mut command = Command::new(&options.command[0]);
    command.args(&options.command[1..]);
    match &options.check {
        Some(Some(kinds)) => command.env("FERROCL_CHECK", kinds),
        Some(None) if config.checks == Checks::NONE => command.env("FERROCL_CHECK", "all"),
        _ => &mut command,
    };
    // Processes that start in other folders must use the same files.
    let profile = env::var_os("FERROCL_PROFILE").map(PathBuf::from).filter(|name| built_in_profile(name).is_none());
    let dump = config.dump.clone().or_else(|| Some(options.coverage.as_ref()?.with_added_extension("sources")));
    let files = [
        ("FERROCL_CHECK_REPORT", &config.check_report),
        ("FERROCL_TRACE", &config.trace),
        ("FERROCL_DUMP", &dump),
        ("FERROCL_PERF_DUMP", &config.perf_dump),
        ("FERROCL_PROFILE", &profile),
    ];
    command.envs(files.into_iter().filter_map(|(name, file)| Some((name, path::absolute(file.as_ref()?).ok()?))));
    command
}

/// The file's text, which is valid.
fn read_suppressions(path: &Path) -> Result<String, String> {
    let bytes = fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
    let text = String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned();
    text.parse::<Suppressions>().map(|_| text).map_err(|cause| format!("{}, {cause}", path.display()))
}
