//! Builds, runs and releases a program over and over, and fails if the process grows.

use std::process::ExitCode;

use clap::Parser;
use ferrocl_tests::soak::{Footprint, round};

/// Build, run and release a program over and over, and fail if memory or mappings grow
#[derive(Parser)]
struct Options {
    /// How many rounds to run after warming up
    #[arg(default_value_t = 100_000)]
    rounds: u32,
}

fn main() -> ExitCode {
    let Options { rounds } = Options::parse();
    let report = |number| {
        let footprint = Footprint::now();
        println!(
            "round {number:>7}: {:>7} KiB resident, {} mappings",
            footprint.resident_kibibytes, footprint.mappings
        );
        footprint
    };
    (0..Footprint::WARM_UP_ROUNDS).for_each(round);
    let first = report(0);
    for number in 1..=rounds {
        round(number);
        if number.is_multiple_of(rounds.div_ceil(10)) {
            report(number);
        }
    }
    if Footprint::now().is_level_with(first) {
        return ExitCode::SUCCESS;
    }
    eprintln!("the process has grown");
    ExitCode::FAILURE
}
