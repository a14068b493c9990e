//! Findings in SARIF 2.1.0, which code hosts show beside the source.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;

use ferrocl_runtime::{Record, SourceLocation, TraceStep};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_encode};
use serde_json::{Value, json};

const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// What stands for a file in a finding that no kernel has a part in. A code host may refuse a result without one.
const HOST: &str = "<host>";

/// `gap` is why the findings may not be all.
pub fn write(records: &[Record], gap: Option<&str>) -> Vec<u8> {
    let kinds = BTreeSet::from_iter(records.iter().map(|record| record.finding.kind));
    let rules = Vec::from_iter(kinds.iter().map(|kind| json!({ "id": kind })));
    let notifications = Vec::from_iter(gap.map(|gap| json!({ "level": "error", "message": message(gap) })));
    let run = json!({
        "tool": { "driver": { "name": "FerroCL", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
        "invocations": [{ "executionSuccessful": gap.is_none(), "toolExecutionNotifications": notifications }],
        "results": Vec::from_iter(records.iter().map(result)),
    });
    format!("{:#}\n", json!({ "version": "2.1.0", "runs": [run] })).into()
}

fn result(Record { finding, is_accepted, .. }: &Record) -> Value {
    let places = || std::iter::once(&finding.place).chain(&finding.other).filter(|place| place.file.is_some());
    // Code hosts do not show properties.
    let test = finding.test.as_ref().map(|test| format!(" (test: {test})")).unwrap_or_default();
    json!({
        "ruleId": finding.kind,
        "level": "error",
        "message": message(&(finding.message.clone() + &test)),
        "locations": [place(&finding.place).unwrap_or_else(|| location(HOST, [0, 0], None))],
        "relatedLocations": Vec::from_iter(finding.other.as_ref().and_then(place)),
        "stacks": Vec::from_iter(places().filter(|place| !place.trace.is_empty()).enumerate().map(stack)),
        "occurrenceCount": finding.count,
        "suppressions": Vec::from_iter(is_accepted.then(|| json!({ "kind": "external" }))),
        "properties": {
            "workItem": finding.place.work_item,
            "launch": finding.launch,
            "test": finding.test,
            "process": finding.process,
            "capture": finding.capture,
        },
    })
}

fn place(place: &SourceLocation) -> Option<Value> {
    let file = place.path.as_ref().or(place.file.as_ref())?;
    let mut location = location(file, [place.line?, place.column.unwrap_or(0)], place.excerpt.as_deref());
    location["logicalLocations"] = json!([{ "name": place.kernel.as_ref()?, "kind": "function" }]);
    Some(location)
}

fn stack((number, start): (usize, &SourceLocation)) -> Value {
    let step = |TraceStep { via, file, path, line, column, excerpt }: &TraceStep| {
        let mut location = location(path.as_ref().unwrap_or(file), [*line, *column], excerpt.as_deref());
        location["message"] = message(&via.to_string());
        location
    };
    let frames = place(start).into_iter().chain(start.trace.iter().map(step)).map(|it| json!({ "location": it }));
    json!({ "message": message(&format!("the way to place {}", number + 1)), "frames": Vec::from_iter(frames) })
}

fn location(file: &str, [line, column]: [u32; 2], excerpt: Option<&str>) -> Value {
    let mut physical = json!({ "artifactLocation": { "uri": uri(Path::new(file)) } });
    // SPIR-V need not have lines.
    if line > 0 {
        physical["region"] = json!({ "startLine": line });
        // Our columns count bytes, and the format's count characters.
        if excerpt.is_none_or(str::is_ascii) {
            physical["region"]["startColumn"] = column.max(1).into();
        }
        if let Some(excerpt) = excerpt {
            physical["contextRegion"] = json!({ "startLine": line, "snippet": { "text": excerpt } });
        }
    }
    json!({ "physicalLocation": physical })
}

/// Code hosts take a relative one to start from the checkout.
fn uri(path: &Path) -> String {
    let path = env::current_dir().ok().and_then(|here| path.strip_prefix(here).ok()).unwrap_or(path);
    let with_slashes = |&byte: &u8| if std::path::is_separator(byte.into()) { b'/' } else { byte };
    let bytes = Vec::from_iter(path.as_os_str().as_encoded_bytes().iter().map(with_slashes));
    let scheme = match bytes.first() {
        _ if !path.is_absolute() => "",
        Some(b'/') => "file://",
        _drive => "file:///",
    };
    format!("{scheme}{}", percent_encode(&bytes, ESCAPED_IN_PATHS))
}

/// Braces would make a placeholder, and brackets a link.
fn message(text: &str) -> Value {
    let escapes = [("\\", r"\\"), ("[", r"\["), ("]", r"\]"), ("{", "{{"), ("}", "}}")];
    json!({ "text": escapes.iter().fold(text.to_owned(), |text, (special, escaped)| text.replace(special, escaped)) })
}

#[cfg(test)]
mod tests {
    use ferrocl_runtime::{Finding, Kind, Suppressions};

    use super::*;

    #[test]
    fn names_become_neither_links_nor_other_addresses() {
        assert_eq!(message(r"\[a](http://b) {0}")["text"], r"\\\[a\](http://b) {{0}}");
        assert_eq!(uri(Path::new("http://a b#c.cl")), "http%3A//a%20b%23c.cl");
    }

    #[test]
    fn a_column_is_given_only_where_bytes_are_characters() {
        let region = |excerpt| location("a.cl", [2, 9], Some(excerpt))["physicalLocation"]["region"].clone();
        assert_eq!(region("/* u */ x[1]"), json!({ "startLine": 2, "startColumn": 9 }));
        assert_eq!(region("/* ü */ x[1]"), json!({ "startLine": 2 }));
    }

    #[test]
    fn a_finding_of_the_hosts_has_a_location_and_names_its_test() {
        let leak = Finding::new(Kind::Leak, SourceLocation::default(), "held".into());
        let result = result(&Record::new(Finding { test: Some("a[0]".into()), ..leak }, &Suppressions::default()));
        assert_eq!(
            result["locations"],
            json!([{ "physicalLocation": { "artifactLocation": { "uri": "%3Chost%3E" } } }])
        );
        assert_eq!(result["message"]["text"], r"held (test: a\[0\])");
    }
}
