//! The log of each file in `tests/diagnostics` holds exactly what its comments say:
//!
//! ```c
//!     x = y;
//!     //  ^ error: use of undeclared identifier 'y'
//! ```
//!
//! The caret points into the last line above it that is no such comment. `//<` points at the column of the comment.

use std::collections::BTreeSet;

use super::{Case, check_folder, compile};
use crate::Stage;

/// Each diagnostic that the comments ask for, as `LINE:COLUMN: LEVEL: MESSAGE`.
fn expected(text: &str) -> BTreeSet<String> {
    let (mut expected, mut target) = (BTreeSet::new(), 0);
    for (line, text) in (1..).zip(text.lines()) {
        match text.split_once(['^', '<']).filter(|(before, _)| before.trim() == "//") {
            Some((before, message)) => {
                let column = if text[before.len()..].starts_with('^') { before.len() } else { before.len() - 2 } + 1;
                expected.insert(format!("{target}:{column}:{message}"));
            }
            None => target = line,
        }
    }
    expected
}

/// The same from a log, whose excerpts must show the right line with a mark at the right column.
fn reported(log: &str, source: &str) -> Result<BTreeSet<String>, String> {
    let lines: Vec<_> = log.lines().collect();
    let read = |entry: &[&str]| {
        let [message, place, _, excerpt, marks] = entry else { return None };
        let (line, column) = place.trim_start().strip_prefix("--> <source>:")?.split_once(':')?;
        let shown = source.lines().nth(line.parse::<usize>().ok()? - 1)?;
        let marked = marks.split_once("| ")?.1.find('^')? + 1;
        (*excerpt == format!("{line} | {shown}") && column == marked.to_string())
            .then(|| format!("{line}:{column}: {message}"))
    };
    lines.chunks(5).map(|entry| read(entry).ok_or_else(|| format!("malformed:\n{}", entry.join("\n")))).collect()
}

fn check(case: &Case) -> Result<(), String> {
    let expected = expected(&case.text);
    for source in [case.text.as_bytes(), &case.as_saved_on_windows()] {
        let compilation = compile(source, case.options(), Stage::Build);
        let reported = reported(&compilation.log, &case.text)?;
        if reported != expected {
            let missing = expected.difference(&reported).map(|entry| format!("  missing {entry}\n"));
            let surplus = reported.difference(&expected).map(|entry| format!("  surplus {entry}\n"));
            return Err(missing.chain(surplus).collect());
        }
        if compilation.module.is_some() == expected.iter().any(|entry| entry.contains(": error: ")) {
            return Err("the build must fail exactly if the log has an error".into());
        }
    }
    Ok(())
}

#[test]
fn logs_name_each_mistake_and_its_place() {
    check_folder("diagnostics", check);
}

#[test]
fn a_mistake_in_a_header_names_the_header() {
    let log = compile(b"#define MISTAKE\n#include \"once.h\"", "", Stage::Build).log;
    assert!(
        log.starts_with("error: use of undeclared identifier 'missing'") && log.contains("/once.h:5:22\n"),
        "{log}"
    );
}
