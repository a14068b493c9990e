//! `--times`.

use crate::{Installation, assert_fails, faulty};

#[test]
fn a_kernel_has_the_launches_of_this_run_and_a_reason_if_it_is_scalar() {
    let ferrocl = Installation::new(Some("bin"));
    let row = |settings: &[(&str, &str)]| {
        let output = faulty::run(&ferrocl, &["--times"], 0).envs(settings.iter().copied()).output().unwrap();
        let table = String::from_utf8(output.stderr).unwrap();
        assert!(table.starts_with("ferrocl: kernels by time\nkernel ") && table.lines().count() == 3, "{table}");
        Vec::from_iter(table.lines().last().unwrap().split_whitespace().map(String::from))
    };
    let bundled = row(&[("FERROCL_TIER", "vector"), ("FERROCL_PLAN", "x4")]);
    assert_eq!([0, 2, 3, 5].map(|column| &bundled[column]), ["smooth", "100%", "2", "4"]);
    assert!(bundled.len() == 6 && bundled[4].parse::<f64>().unwrap() > 0.0, "{bundled:?}");
    for _ in 0..2 {
        let checked = row(&[("FERROCL_CHECK", "bounds"), ("FERROCL_TRACE", "trace.json")]);
        assert_eq!((&checked[3][..], &checked[5..].join(" ")[..]), ("2", "1 because it is checked"));
    }
    assert_fails(ferrocl.run(&["run", "--times", "true"]), 0, "no kernel ran");
}
