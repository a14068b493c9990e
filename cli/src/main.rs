//! The `ferrocl` command.

mod build;
mod demo;
mod doctor;
mod explain;
mod info;
mod install;
mod layout;
mod os;
mod probe;
mod replay;
mod run;
mod source;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

/// OpenCL for CPUs. FERROCL_* environment variables hold its settings.
#[derive(Parser)]
#[command(name = "ferrocl", version)]
enum Command {
    /// Registers the driver, so that OpenCL applications find it
    Install(install::Options),
    /// Removes what `install` put in place
    Uninstall(install::Options),
    /// Shows the device, its features and the settings
    Info,
    /// Says why an application would not see the platform, and how to mend that
    Doctor,
    /// Runs a program with FerroCL as its only OpenCL platform, without installing anything
    Run(run::Options),
    /// Runs a captured launch again, without its application
    Replay(replay::Options),
    /// Checks a file of kernels, and can write it as a program binary
    Build(build::Options),
    /// Shows how each kernel of a file is vectorised, line by line
    Explain(explain::Options),
    /// Draws a picture with an example kernel, checks it against the host and writes it as a PNG
    Demo(demo::Options),
    /// The child process of `doctor`
    #[command(hide = true)]
    Probe(probe::Options),
    /// The child process of `run`
    #[cfg(target_os = "linux")]
    #[command(hide = true)]
    Witness,
}

/// Why a command failed, and the status to exit with.
struct Failure {
    cause: String,
    status: u8,
}

impl From<String> for Failure {
    fn from(cause: String) -> Self {
        Self { cause, status: 1 }
    }
}

impl From<ferrocl::Error> for Failure {
    fn from(error: ferrocl::Error) -> Self {
        error.to_string().into()
    }
}

fn execute(command: Command) -> Result<ExitCode, Failure> {
    match command {
        Command::Install(options) => install::install(&options)?,
        Command::Uninstall(options) => install::uninstall(&options)?,
        Command::Info => info::info()?,
        Command::Doctor => doctor::doctor()?,
        Command::Run(options) => return run::run(&options),
        Command::Replay(options) => return replay::replay(&options),
        Command::Build(options) => build::build(&options)?,
        Command::Explain(options) => explain::explain(&options)?,
        Command::Demo(options) => demo::demo(&options)?,
        Command::Probe(options) => probe::answer(&options)?,
        #[cfg(target_os = "linux")]
        Command::Witness => os::testify().map_err(|error| error.to_string())?,
    }
    Ok(ExitCode::SUCCESS)
}

fn main() -> ExitCode {
    execute(Command::parse()).unwrap_or_else(|Failure { cause, status }| {
        eprintln!("ferrocl: {cause}");
        status.into()
    })
}
