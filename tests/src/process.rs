//! Tests that need a process of their own, because they change its environment or its limits, or end it.

use std::env;
use std::process::{Command, Output};

use crate::os;

/// Tells a child which of its test's calls to carry out.
const CHOSEN: &str = "TEST_IN_OWN_PROCESS";
const STARTED: &str = "<the test's process has started>\n";
/// A child that hangs is ended after this long, which allows for an emulator on a busy machine.
const SECONDS_ALLOWED: u32 = 300;

/// Starts this program again. Under an emulator that the system does not start by itself, `TEST_EMULATOR` names that.
pub fn own_program() -> Command {
    let program = env::current_exe().expect("the program has a path");
    let Some(emulator) = env::var_os("TEST_EMULATOR") else { return Command::new(program) };
    let mut command = Command::new(emulator);
    command.arg(program);
    command
}

/// Runs the calling test again in a new process with the given variables, and there runs `body` and exits.
///
/// `body` must be a closure written in the test function. A test may call this several times with different variables,
/// but what it does outside `body` happens in the children too. The parent gets what `body` printed; a child that was
/// started for another of the calls gets `None`.
#[track_caller]
pub fn in_own_process<F: FnOnce()>(variables: &[(&str, &str)], body: F) -> Option<Output> {
    let output = try_in_own_process(variables, body)?;
    let (printed, errors) = (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success(), "with {variables:?} the process ended with {}:\n{printed}{errors}", output.status);
    Some(output)
}

/// Like [`in_own_process`], for a process that may fail.
#[track_caller]
pub fn try_in_own_process<F: FnOnce()>(variables: &[(&str, &str)], body: F) -> Option<Output> {
    let call = format!("{} {variables:?}", std::panic::Location::caller());
    if let Ok(chosen) = env::var(CHOSEN) {
        if chosen == call {
            print!("{STARTED}");
            os::die_after(SECONDS_ALLOWED);
            body();
            std::process::exit(0);
        }
        return None;
    }
    // A closure's type is named after the function that it is in, and so after the test.
    let path = std::any::type_name::<F>().split_once("::").expect("the name starts with a crate").1;
    let test = path.trim_end_matches("::{{closure}}");
    let mut child = own_program();
    child.args([test, "--exact", "--nocapture"]).env(CHOSEN, call).envs(variables.iter().copied());
    let mut output = child.output().expect("the test can start itself");
    output.stdout = os::as_printed(output.stdout);
    let start = output.stdout.windows(STARTED.len()).position(|text| text == STARTED.as_bytes());
    output
        .stdout
        .drain(..start.unwrap_or_else(|| panic!("`{test}` is not a test that reaches this call")) + STARTED.len());
    Some(output)
}
