//! `--coverage`.

use std::fs;
use std::process::Command;

use crate::{Installation, assert_fails, faulty, printed};

#[test]
fn lines_and_branches_are_summed_over_processes_and_genhtml_shows_them() {
    let ferrocl = Installation::new(Some("bin"));
    let twice = ["--coverage=kernels.info", "--", "sh", "-c", r#""$@" && "$@""#, "sh"];
    printed(faulty::run(&ferrocl, &twice, 0).output().unwrap());
    let info = fs::read_to_string(ferrocl.path("kernels.info")).unwrap();
    let expected = [
        "FNDA:32,neighbour",
        "FNDA:0,unused",
        "DA:5,32",
        "DA:14,0",
        "DA:16,64",
        "DA:19,0",
        "BRDA:13,0,0,0",
        "BRDA:13,0,1,32",
        "BRDA:15,0,0,64",
        "BRF:4",
        "BRH:3",
    ];
    assert!(expected.iter().all(|&entry| info.lines().any(|line| line == entry)), "{info}");
    let path = info.lines().find_map(|line| line.strip_prefix("SF:")).unwrap();
    assert_eq!(fs::read_to_string(path).unwrap(), faulty::SOURCE);

    let mut genhtml = Command::new("genhtml");
    genhtml.args(["--branch-coverage", "kernels.info", "--output-directory", "html"]).current_dir(ferrocl.path(""));
    let summary = printed(genhtml.output().unwrap());
    assert!(summary.contains("(3 of 4 branches)"), "{summary}");
}

#[test]
fn coverage_without_a_place_for_its_sources_fails_the_run() {
    let ferrocl = Installation::new(Some("bin"));
    fs::write(ferrocl.path("taken"), "").unwrap();
    let mut command = faulty::run(&ferrocl, &["--coverage=kernels.info"], 0);
    assert_fails(command.env("FERROCL_DUMP", "taken/sources").output().unwrap(), 4, "coverage may have been lost");
}
