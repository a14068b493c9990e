//! `FERROCL_DUMP`.

use std::fs;

use serde_json::Value;

use crate::{Installation, assert_fails, faulty, printed};

fn finding(ferrocl: &Installation, settings: &[(&str, &str)]) -> Value {
    let mut command = faulty::run(ferrocl, &["--check"], 1);
    command.envs([("FERROCL_DUMP", "kernels"), ("FERROCL_CHECK_REPORT", "report")]).envs(settings.iter().copied());
    assert_fails(command.output().unwrap(), 3, ".cl:5:");
    fs::read_to_string(ferrocl.path("report")).unwrap().parse().unwrap()
}

#[test]
fn a_finding_names_a_file_that_explain_takes() {
    let ferrocl = Installation::new(Some("bin"));
    let finding = finding(&ferrocl, &[]);
    let path = finding["path"].as_str().unwrap();
    assert_eq!((&finding["file"], &finding["trace"][1]["path"]), (&"<source>".into(), &finding["path"]));
    assert_eq!(fs::read_to_string(path).unwrap(), faulty::SOURCE);

    let files = Vec::from_iter(fs::read_dir(ferrocl.path("kernels")).unwrap().map(|entry| entry.unwrap().path()));
    let options = files.iter().find(|file| file.extension().unwrap() == "options").unwrap();
    let options = fs::read_to_string(options).unwrap();
    assert_eq!((files.len(), &options[..]), (3, "-D STEP=1 -g"));
    assert!(printed(ferrocl.run(&["explain", path, "--options", &options])).contains("smooth: "));
}

#[test]
fn a_binary_gives_a_file_with_the_same_lines() {
    let ferrocl = Installation::new(Some("bin"));
    let text = fs::read_to_string(finding(&ferrocl, &[("FROM_BINARY", "1")])["path"].as_str().unwrap()).unwrap();
    assert_eq!(text.lines().nth(4).unwrap().trim(), "return in [ next ] ;");
}

#[test]
fn a_folder_that_cannot_be_written_is_named_and_stops_nothing() {
    let ferrocl = Installation::new(Some("bin"));
    assert_fails(
        faulty::run(&ferrocl, &[], 0).env("FERROCL_DUMP", "bin/ferrocl/a").output().unwrap(),
        0,
        "cannot write",
    );
}
