//! `FERROCL_PERF_DUMP`. Few machines let a test record with `perf`, so the file is read here.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::fs;

use crate::{Installation, faulty, printed};

fn number(rest: &mut &[u8], bytes: usize) -> usize {
    rest.split_off(..bytes).unwrap().iter().rfold(0, |number, &byte| number << 8 | usize::from(byte))
}

fn text<'a>(rest: &mut &'a [u8]) -> &'a str {
    let text = CStr::from_bytes_until_nul(rest).unwrap().to_str().unwrap();
    *rest = &rest[text.len() + 1..];
    text
}

#[test]
fn each_tier_has_the_lines_of_a_kernel_and_of_its_inlined_helper() {
    for tier in ["quick", "vector", "wide"] {
        let ferrocl = Installation::new(Some("bin"));
        let settings = [("FERROCL_PERF_DUMP", "jit"), ("FERROCL_DUMP", "kernels"), ("FERROCL_TIER", tier)];
        printed(faulty::run(&ferrocl, &[], 0).envs(settings).output().unwrap());
        let file = fs::read(fs::read_dir(ferrocl.path("jit")).unwrap().next().unwrap().unwrap().path()).unwrap();
        let rest = &mut &file[40..];
        let [kind, _, _, start, count] = [4, 4, 8, 8, 8].map(|bytes| number(rest, bytes));
        let rows = Vec::from_iter((0..count).map(|_| ([8, 4, 4].map(|bytes| number(rest, bytes)), text(rest))));
        let [next_kind, _, _, _, _, address, size, _] = [4, 4, 8, 8, 8, 8, 8, 8].map(|bytes| number(rest, bytes));
        assert_eq!((kind, next_kind, address), (2, 0, start));
        assert!(text(rest).starts_with("smooth [") && rest.len() >= size);
        assert!(rows.iter().all(|([at, ..], _)| (start..start + size).contains(at)));
        assert_eq!(fs::read_to_string(rows[0].1).unwrap(), faulty::SOURCE);
        let lines = BTreeSet::from_iter(rows.iter().map(|&([_, line, _], _)| line));
        assert!(lines.contains(&17) && lines.range(4..=5).next().is_some(), "{tier}: {lines:?}");
    }
}
