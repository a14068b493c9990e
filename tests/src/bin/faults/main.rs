//! Runs one of the cases in `tests/tests/checks/cases/`, faulty or repaired, on this driver or another.

mod script;

use std::path::PathBuf;
use std::{env, fs};

use clap::Parser;

#[derive(Parser)]
struct Options {
    case: PathBuf,
    /// Runs the twin that has no fault
    #[arg(long)]
    repaired: bool,
    /// Another driver's library
    #[arg(long)]
    driver: Option<PathBuf>,
}

fn main() {
    let Options { case, repaired, driver } = Options::parse();
    ferrocl_tests::use_driver();
    if let Some(driver) = driver {
        // SAFETY: there is no other thread yet.
        #[allow(unsafe_code)]
        unsafe {
            env::set_var("OCL_ICD_VENDORS", driver)
        };
    }
    let source = fs::read_to_string(case).expect("the case is a text file");
    script::run(&source, !repaired);
}
