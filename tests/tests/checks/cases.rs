//! Each file in `cases/` is a fault and its repaired twin, in the form that `src/bin/faults/script.rs` describes.
//!
//! A line that is to be reported ends in `// finds KIND: PART OF THE MESSAGE`, and the other side of a race in
//! `// other side`. On a line of the host's, it stands for a finding without a place. There must be no other finding.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/checks/cases");

fn findings(case: &Path, checks: &str, tier: &str, is_repaired: bool) -> Result<Vec<Value>, String> {
    let report = tempfile::NamedTempFile::new().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_faults"));
    command.arg(case).args(is_repaired.then_some("--repaired"));
    command.envs([("FERROCL_CHECK", checks), ("FERROCL_TIER", tier)]).env("FERROCL_CHECK_REPORT", report.path());
    let output = command.output().unwrap();
    if !output.status.success() {
        return Err(format!("{}: {}", output.status, String::from_utf8_lossy(&output.stderr)));
    }
    Ok(fs::read_to_string(report).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

fn check(case: &Path, checks: &str, tier: &str) -> Result<(), String> {
    let source = fs::read_to_string(case).unwrap();
    let lines = || (1u32..).zip(source.lines());
    let other_side = lines().find(|(_, text)| text.ends_with("// other side")).map(|(line, _)| line);
    let mut found = findings(case, checks, tier, false)?;
    let marked = Vec::from_iter(lines().filter_map(|(line, text)| Some((line, text.split_once("// finds ")?))));
    assert!(!marked.is_empty(), "{case:?} expects no finding");
    for (line, (code, expectation)) in marked {
        let (kind, message) = expectation.split_once(": ").unwrap();
        let line = Value::from((!code.starts_with("//")).then_some(line));
        let is_expected = |finding: &Value| {
            (finding["kind"] == kind && finding["line"] == line)
                && other_side.is_none_or(|line| finding["other"]["line"] == line)
                && finding["message"].as_str().unwrap().contains(message)
        };
        let index = found.iter().position(is_expected);
        found.remove(index.ok_or_else(|| format!("`{expectation}` is not among {}", Value::from(found.clone())))?);
    }
    match (found.first(), findings(case, checks, tier, true)?.first()) {
        (Some(finding), _) => Err(format!("there is also {finding}")),
        (_, Some(finding)) => Err(format!("the repaired twin has {finding}")),
        _ => Ok(()),
    }
}

/// The code differs with the checks that are chosen and with the tier.
fn check_all(folder: &str, kind: &str) {
    let mut failures = Vec::new();
    for case in fs::read_dir(Path::new(FOLDER).join(folder)).unwrap().map(|entry| entry.unwrap().path()) {
        let mut outcomes = [("all", "quick"), ("all", "vector"), (kind, "auto")].into_iter().map(|(checks, tier)| {
            check(&case, checks, tier).map_err(|cause| format!("{case:?} with {checks} on {tier}: {cause}"))
        });
        failures.extend(outcomes.find_map(Result::err));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n\n"));
}

macro_rules! kinds {
    ($($kind:ident)*) => {$(
        #[test]
        fn $kind() {
            check_all(stringify!($kind), stringify!($kind));
        }
    )*};
}
kinds!(bounds race barrier uninit arith api);

#[test]
fn optional_features() {
    check_all("features", "bounds,race,barrier,uninit");
}
