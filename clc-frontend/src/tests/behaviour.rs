//! Each file in `tests/behaviour` builds with an empty log, and its kernel `test` runs in the interpreter with a zeroed
//! buffer. Every line that starts with `expect(` must be reached, and its condition must hold each time.

use std::collections::BTreeSet;

use ferrocl_ir::interpret::Sandbox;

use super::{Case, check_folder, compile};
use crate::{Compilation, Stage};

/// The format strings that the kernel prints, which `expect.h` makes `held LINE` or `failed LINE`.
fn run(Compilation { module, log, .. }: &Compilation) -> Result<BTreeSet<String>, String> {
    let mut sandbox = Sandbox::new(module.as_ref().filter(|_| log.is_empty()).ok_or(log)?);
    let buffer = sandbox.allocate(&[0; 1024]);
    sandbox.run_group("test", &[buffer], 1);
    let calls = std::mem::take(&mut sandbox.host_calls);
    let mut text_at = |start: u64| {
        (start..).map(|address| char::from(sandbox.bytes(address, 1)[0])).take_while(|&next| next != '\0').collect()
    };
    Ok(calls.iter().map(|(_, arguments)| text_at(arguments[0])).collect())
}

fn check(case: &Case) -> Result<(), String> {
    let expectations = (1..).zip(case.text.lines()).filter(|(_, text)| text.trim_start().starts_with("expect("));
    let expected: BTreeSet<_> = expectations.map(|(line, _)| format!("held {line}\n")).collect();
    assert!(!expected.is_empty());
    let plain = compile(case.text.as_bytes(), case.options(), Stage::Build);
    let windows = compile(&case.as_saved_on_windows(), case.options(), Stage::Build);
    let stored = compile(&plain.source.to_bytes(), case.options(), Stage::Compile);
    for (form, compilation) in [("as written", plain), ("as saved on Windows", windows), ("from a binary", stored)] {
        let printed = run(&compilation)?;
        if printed != expected {
            let [missing, surplus] = [&expected - &printed, &printed - &expected];
            return Err(format!("{form}, it prints {surplus:?} and does not print {missing:?}"));
        }
    }
    Ok(())
}

#[test]
fn programs_compute_what_they_expect() {
    check_folder("behaviour", check);
}
