//! `info`.

use crate::{Installation, assert_fails, printed};

fn has_row(report: &str, row: &str) -> bool {
    report.lines().any(|line| line.split_whitespace().eq(row.split(' ')))
}

#[test]
fn it_shows_the_device_that_the_settings_make() {
    let ferrocl = Installation::new(Some("bin"));
    let settings = [("FERROCL_THREADS", "3"), ("FERROCL_MEMORY", "1G"), ("FERROCL_PROFILE", "gpu")];
    let report = printed(ferrocl.command(&["info"]).envs(settings).output().unwrap());
    let rows = ["type gpu", "compute units 3", "global memory 1024 MiB", "__opencl_c_images", "FERROCL_PROFILE gpu"];
    assert!(rows.iter().all(|row| has_row(&report, row)) && report.contains("bin/libferrocl_icd.so"), "{report}");
    assert_fails(ferrocl.command(&["info"]).env("FERROCL_THREADS", "0").output().unwrap(), 1, "from 1 to 4096");
}

#[test]
fn the_h100_has_its_limits_and_no_half() {
    let report = printed(Installation::new(None).command(&["info"]).env("FERROCL_PROFILE", "h100").output().unwrap());
    let rows = ["type gpu", "local memory 48 KiB", "largest work-group 1024", "cl_khr_fp64"];
    assert!(rows.iter().all(|row| has_row(&report, row)) && !report.contains("fp16"), "{report}");
}

#[test]
fn it_shows_every_setting_in_the_manual() {
    let report = printed(Installation::new(None).run(&["info"]));
    let shown: Vec<_> = report.split_whitespace().filter(|word| word.starts_with("FERROCL_")).collect();
    let rows = include_str!("../../../docs/settings.md").lines().filter(|line| line.starts_with("| [`FERROCL_"));
    assert_eq!(shown, rows.filter_map(|row| row.split('`').nth(1)).collect::<Vec<_>>());
}

#[test]
fn it_lists_the_extensions_that_applications_are_told_of() {
    let ferrocl = Installation::new(Some("bin"));
    let [report, answer] = [&["info"][..], &["run", "--", "clinfo", "--raw"]].map(|line| printed(ferrocl.run(line)));
    let shown = Vec::from_iter(report.split_whitespace().filter(|word| word.starts_with("cl_")));
    let told = answer.lines().find_map(|line| Some(line.split_once(" CL_DEVICE_EXTENSIONS ")?.1)).unwrap();
    assert_eq!(shown, Vec::from_iter(told.split_whitespace()));
}
