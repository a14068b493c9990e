//! Findings as the failed cases of a suite in JUnit's XML, which most CI systems show.

use ferrocl_runtime::Record;
use xml::writer::{EmitterConfig, EventWriter, Result, XmlEvent};

struct Case<'a> {
    class: &'a str,
    name: String,
    /// The element that says what became of it.
    outcome: &'a str,
    message: &'a str,
    text: String,
}

/// `gap` is why the findings may not be all.
pub fn write(records: &[Record], gap: Option<&str>) -> Vec<u8> {
    let error = |message| Case { class: "ferrocl", name: "run".into(), outcome: "error", message, text: String::new() };
    let cases = Vec::from_iter(records.iter().map(case).chain(gap.map(error)));
    let mut writer = EmitterConfig::new().perform_indent(true).create_writer(Vec::new());
    write_suite(&mut writer, &cases).expect("the elements nest, and go to memory");
    writer.into_inner()
}

fn case(Record { finding, is_accepted, .. }: &Record) -> Case<'_> {
    let (place, kind) = (&finding.place, finding.kind);
    let name = match (&place.kernel, &place.file, place.line) {
        (Some(kernel), Some(file), Some(line)) => format!("{kind} in {kernel} at {file}:{line}"),
        _ => format!("{kind}: {}", finding.message),
    };
    let (class, outcome) =
        (finding.test.as_deref().unwrap_or("ferrocl"), if *is_accepted { "skipped" } else { "failure" });
    Case { class, name, outcome, message: &finding.message, text: format!("{finding:#}") }
}

fn write_suite(writer: &mut EventWriter<Vec<u8>>, cases: &[Case]) -> Result<()> {
    let [failures, errors, skipped] = ["failure", "error", "skipped"]
        .map(|outcome| cases.iter().filter(|case| case.outcome == outcome).count().to_string());
    let tests = cases.len().to_string();
    writer.write(XmlEvent::start_element("testsuites"))?;
    let suite = XmlEvent::start_element("testsuite").attr("name", "ferrocl").attr("tests", &tests);
    writer.write(suite.attr("failures", &failures).attr("errors", &errors).attr("skipped", &skipped))?;
    for case in cases {
        let [class, name, message, text] = [case.class, &case.name, case.message, &case.text].map(representable);
        writer.write(XmlEvent::start_element("testcase").attr("classname", &class).attr("name", &name))?;
        writer.write(XmlEvent::start_element(case.outcome).attr("message", &message))?;
        writer.write(XmlEvent::characters(&text))?;
        writer.write(XmlEvent::end_element())?;
        writer.write(XmlEvent::end_element())?;
    }
    writer.write(XmlEvent::end_element())?;
    writer.write(XmlEvent::end_element())
}

/// XML has no way to write these characters.
fn representable(text: &str) -> String {
    let is_forbidden = |it: char| it.is_control() && it != '\n' || matches!(it, '\u{fffe}' | '\u{ffff}');
    text.chars().map(|it| if is_forbidden(it) { it.escape_default().to_string() } else { it.into() }).collect()
}
