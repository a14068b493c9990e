//! `--sarif` and `--junit`.

use std::fs;

use serde_json::{Value, json};
use xml::reader::{EventReader, XmlEvent};

use crate::{Installation, assert_fails, faulty};

const BOTH: [&str; 3] = ["--check", "--sarif=out.sarif", "--junit=out.xml"];

/// The SARIF's run, and the XML's elements with their attributes, and its text.
fn reports(ferrocl: &Installation) -> (Value, Vec<String>) {
    let sarif: Value = fs::read_to_string(ferrocl.path("out.sarif")).unwrap().parse().unwrap();
    let events = EventReader::new(fs::File::open(ferrocl.path("out.xml")).unwrap()).into_iter();
    let parts = events.filter_map(|event| match event.unwrap() {
        XmlEvent::StartElement { name, attributes, .. } => {
            Some(attributes.iter().fold(name.local_name, |text, it| format!("{text} {}={}", it.name, it.value)))
        }
        XmlEvent::Characters(text) => Some(text),
        _ => None,
    });
    (sarif["runs"][0].clone(), parts.collect())
}

#[test]
fn both_have_a_finding_with_its_calls_and_keep_text_as_text() {
    let (ferrocl, test) = (Installation::new(Some("bin")), "a\"/><b>&\u{1}");
    let mut command = faulty::run(&ferrocl, &BOTH, 1);
    assert_fails(command.envs([("FERROCL_TEST", test), ("FERROCL_DUMP", "a b")]).output().unwrap(), 3, "1 finding");
    let (run, xml) = reports(&ferrocl);
    let result = &run["results"][0];
    assert_eq!([&result["ruleId"], &result["properties"]["test"]], ["bounds", test]);
    let frames = result["stacks"][0]["frames"].as_array().unwrap().iter().map(|it| &it["location"]["physicalLocation"]);
    assert_eq!(Vec::from_iter(frames.map(|place| place["region"]["startLine"].clone())), [5, 2, 17]);
    assert!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"].as_str().unwrap().starts_with("a%20b/")
    );

    assert_eq!(xml.len(), 5);
    assert_eq!(xml[1], "testsuite name=ferrocl tests=1 failures=1 errors=0 skipped=0");
    assert_eq!(xml[2], r#"testcase classname=a"/><b>&\u{1} name=bounds in smooth at <source>:5"#);
    assert!(xml[4].contains(r"/* ]]> <&> {0} \u{1b}\u{ffff} */"), "{xml:?}");
}

#[test]
fn a_clean_run_lists_nothing_and_an_idle_one_says_so() {
    let ferrocl = Installation::new(Some("bin"));
    assert_fails(faulty::run(&ferrocl, &BOTH, 0).output().unwrap(), 0, "no findings");
    let (run, xml) = reports(&ferrocl);
    assert_eq!([&run["results"], &run["invocations"][0]["executionSuccessful"]], [&json!([]), &json!(true)]);
    assert_eq!(xml, ["testsuites", "testsuite name=ferrocl tests=0 failures=0 errors=0 skipped=0"]);

    assert_fails(ferrocl.command(&["run"]).args(BOTH).arg("true").output().unwrap(), 5, "no kernel");
    let (run, xml) = reports(&ferrocl);
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    assert_eq!(xml[3], "error message=no kernel ran on FerroCL");
}

#[test]
fn a_report_that_cannot_be_written_fails_the_run() {
    let ferrocl = Installation::new(Some("bin"));
    assert_fails(ferrocl.run(&["run", "--check", "--sarif=absent/a", "true"]), 1, "cannot write absent/a");
    assert_fails(faulty::run(&ferrocl, &["--check", "--junit=/dev/full"], 0).output().unwrap(), 4, "/dev/full");
}
