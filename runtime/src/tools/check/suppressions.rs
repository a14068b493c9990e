//! Findings that a project has accepted. Each is a line of JSON, which may be copied from a report.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::quotation::quotes;
use super::{Finding, Kind, SourceLocation};

/// The keys of a report that differ from run to run or from release to release, and so are not compared.
const IGNORED_KEYS: &[&str] = &[
    "column",
    "work_item",
    "message",
    "count",
    "offset",
    "size",
    "other",
    "trace",
    "launch",
    "test",
    "process",
    "text",
    "path",
    "accepted",
    "capture",
];

#[derive(Debug, Default)]
pub struct Suppressions(Vec<Pattern>);

#[derive(Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
struct Pattern {
    kind: Option<Kind>,
    /// `null` asks for a finding in which no kernel has a part.
    #[serde(default, deserialize_with = "given")]
    kernel: Option<Option<String>>,
    file: Option<PathBuf>,
    line: Option<u32>,
    excerpt: Option<String>,
    object: Option<String>,
}

impl Suppressions {
    pub fn accept(&self, finding: &Finding) -> bool {
        self.0.iter().any(|pattern| pattern.matches(finding))
    }
}

impl FromStr for Suppressions {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines().map(str::trim));
        let entries = lines.filter(|(_, line)| !line.is_empty() && !line.starts_with('#'));
        let parse = |(number, line)| Pattern::parse(line).map_err(|cause| format!("line {number}: {cause}"));
        entries.map(parse).collect::<Result<_, _>>().map(Self)
    }
}

impl Pattern {
    fn parse(line: &str) -> Result<Self, String> {
        let not_an_object = |error: serde_json::Error| format!("not a JSON object, at column {}", error.column());
        let mut keys: Map<String, Value> = serde_json::from_str(line).map_err(not_an_object)?;
        keys.retain(|key, _| !IGNORED_KEYS.contains(&key.as_str()));
        match serde_json::from_value(keys.into()).map_err(|error| error.to_string())? {
            pattern if pattern == Self::default() => Err("this would accept every finding".into()),
            pattern => Ok(pattern),
        }
    }

    fn matches(&self, finding: &Finding) -> bool {
        // Either side of a race may be the one that is seen first.
        let other_side = finding.other.as_ref().filter(|_| finding.kind == Kind::Race);
        let names = |place: &SourceLocation| self.names(place) && agrees(&self.object, &finding.object);
        // Reports of the first release call a leak `api`.
        let is_of_kind =
            agrees(&self.kind, &Some(finding.kind)) || (self.kind, finding.kind) == (Some(Kind::Api), Kind::Leak);
        is_of_kind && (names(&finding.place) || other_side.is_some_and(names))
    }

    fn names(&self, place: &SourceLocation) -> bool {
        let ends_path = |end: &PathBuf| place.file.as_ref().is_some_and(|file| Path::new(file).ends_with(end));
        let is_its_line = |excerpt: &String| {
            place.excerpt.as_ref() == Some(excerpt)
                || place.expansion.as_ref().is_some_and(|line| quotes(excerpt, line, self.line.is_some()))
        };
        self.kernel.as_ref().is_none_or(|kernel| *kernel == place.kernel)
            && self.file.as_ref().is_none_or(ends_path)
            && agrees(&self.line, &place.line)
            && self.excerpt.as_ref().is_none_or(is_its_line)
    }
}

fn given<'a, D: Deserializer<'a>>(value: D) -> Result<Option<Option<String>>, D::Error> {
    Option::deserialize(value).map(Some)
}

fn agrees<T: PartialEq>(wanted: &Option<T>, found: &Option<T>) -> bool {
    wanted.is_none() || wanted == found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn race() -> Finding {
        let place = |kernel: &str, line| SourceLocation {
            kernel: Some(kernel.into()),
            file: Some("/src/lib/blur.cl".into()),
            line: Some(line),
            ..SourceLocation::default()
        };
        Finding { other: Some(place("second", 9)), ..Finding::new(Kind::Race, place("first", 4), "a race".into()) }
    }

    #[test]
    fn every_key_that_is_given_must_match() {
        for (line, is_accepted) in [
            (&serde_json::to_string(&race()).unwrap()[..], true),
            (r#"{"kind": "race", "file": "lib/blur.cl"}"#, true),
            (r#"{"kernel": "second", "line": 9}"#, true),
            (r#"{"kernel": "second", "line": 4}"#, false),
            (r#"{"kind": "bounds", "kernel": "first"}"#, false),
            (r#"{"kind": "race", "kernel": null}"#, false),
            (r#"{"file": "ur.cl"}"#, false),
            (r#"{"object": "tile"}"#, false),
        ] {
            let suppressions: Suppressions = format!("\u{feff}# Known.\r\n\r\n{line}\r\n").parse().unwrap();
            assert_eq!(suppressions.accept(&race()), is_accepted, "{line}");
        }
    }

    #[test]
    fn a_bad_line_is_named_with_its_fault() {
        for (line, cause) in [
            (r#"{"kernal": "a"}"#, "`kernal`"),
            (r#"{"kind": "races"}"#, "`races`"),
            (r#"{"message": "a race"}"#, "every finding"),
            ("race first", "not a JSON object"),
        ] {
            let error = format!("\n{line}").parse::<Suppressions>().unwrap_err();
            assert!(error.starts_with("line 2: ") && error.contains(cause), "{error}");
        }
    }
}
