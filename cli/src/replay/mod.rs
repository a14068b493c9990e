//! `ferrocl replay`: runs a captured launch again, without its application.
#![allow(unsafe_code)]

mod debugger;

use std::ffi::OsString;
use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use ferrocl::{Captures, Checks, Config};
use ferrocl_runtime::{Capture, Device, MAIN_FILE, Replay, on_compiler_stack, print_error};

use crate::Failure;
use crate::explain::report;
use crate::run::Objection;
use crate::terminal::{print, with_progress};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("mode"))]
pub struct Options {
    /// A file that FERROCL_CAPTURE has made
    capture: PathBuf,
    /// Looks for faults, and fails if there are any
    ///
    /// KINDS is as for `run`. A capture of a finding is checked even without this, unless another option is given.
    #[arg(long, group = "mode", value_name = "KINDS", require_equals = true)]
    check: Option<Option<Checks>>,
    /// Runs it this often, each time on its captured memory, and prints the best and the median time
    #[arg(long, group = "mode", value_name = "RUNS")]
    time: Option<NonZeroUsize>,
    /// Runs nothing, and shows how the kernel is vectorised for the launch's local size
    #[arg(long, group = "mode")]
    explain: bool,
    /// Runs it under gdb, and stops at the line and the work-item of its finding, or else at the kernel's start
    #[arg(long, group = "mode")]
    debug: bool,
    /// More arguments for gdb
    #[arg(last = true, requires = "debug")]
    gdb_arguments: Vec<OsString>,
}

pub fn replay(options: &Options) -> Result<ExitCode, Failure> {
    let cannot_read = |cause: &dyn std::fmt::Display| format!("cannot read {}: {cause}", options.capture.display());
    let file = fs::read(&options.capture).map_err(|cause| cannot_read(&cause))?;
    let capture = Capture::read(&file).map_err(|cause| cannot_read(&cause))?;
    let mut config = Config::from_env()?;
    (config.profile, config.capture) = (capture.profile()?, Captures::default());
    config.checks = checks(options, config.checks, capture.finding().is_some());
    if options.debug {
        return debugger::debug(&capture, &options.capture, config, &options.gdb_arguments);
    }
    let device = Device::new(config);
    let replay = capture.load(&device)?;
    if options.explain {
        let explanation = on_compiler_stack(|| replay.kernel.explain(replay.range.local, None))?;
        print(&report::write(&replay.kernel, &explanation, MAIN_FILE.as_ref()))?;
        return Ok(ExitCode::SUCCESS);
    }
    run(&replay, options.time.unwrap_or(NonZeroUsize::MIN))?;
    if device.has_findings() {
        return Ok((Objection::Findings as u8).into());
    }
    if device.config().checks != Checks::NONE {
        print_error("no findings");
    }
    Ok(ExitCode::SUCCESS)
}

/// `given` are those of the environment.
fn checks(options: &Options, given: Checks, has_finding: bool) -> Checks {
    match options.check {
        Some(Some(kinds)) => kinds,
        None if options.explain || options.time.is_some() => Checks::NONE,
        None if !has_finding => given,
        _ if given == Checks::NONE => Checks::ALL,
        _ => given,
    }
}

fn run(replay: &Replay, runs: NonZeroUsize) -> Result<(), Failure> {
    let name = replay.kernel.name().escape_debug();
    // SAFETY: the user has asked for this kernel to be run, as its application would.
    let run_all = || (0..runs.get()).map(|_| unsafe { replay.run() }).collect::<Result<Vec<_>, _>>();
    let mut times = if runs.get() > 1 { with_progress(format!("running {name}"), run_all) } else { run_all() }?;
    times.sort();
    Ok(print(&match times[..] {
        [only] => format!("{name} ran in {only:.1?}\n"),
        _ => format!("{name} ran {runs} times: best {:.1?}, median {:.1?}\n", times[0], times[times.len() / 2]),
    })?)
}
