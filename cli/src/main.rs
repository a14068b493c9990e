//! The `ferrocl` command.

mod demo;
mod explain;
mod run;

use std::process::ExitCode;

use clap::Parser;

/// OpenCL for CPUs. FERROCL_* environment variables hold its settings.
#[derive(Parser)]
#[command(name = "ferrocl", version)]
enum Command {
    /// Runs a program with FerroCL as its only OpenCL platform, without installing anything
    Run(run::Options),
    /// Draws a picture with an example kernel, checks it against the host and writes it as a PNG
    Demo(demo::Options),
    /// Shows how each kernel of a file is vectorised, line by line
    Explain(explain::Options),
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

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Run(options) => run::run(&options),
        Command::Demo(options) => demo::demo(&options).map(|()| ExitCode::SUCCESS),
        Command::Explain(options) => explain::explain(&options).map(|()| ExitCode::SUCCESS),
    };
    outcome.unwrap_or_else(|Failure { cause, status }| {
        eprintln!("ferrocl: {cause}");
        status.into()
    })
}
