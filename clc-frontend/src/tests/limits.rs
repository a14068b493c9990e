//! Nesting up to its limit fits the stack, and chains are no nesting. `tests/limits/` at the top of the repository
//! passes each limit in a process of its own, where memory can be measured.

use ferrocl_builtins::Limit;

use super::compile;
use crate::Stage;

fn log_of(body: &str) -> String {
    let source =
        format!("int f(int x) {{ return x; }} kernel void test(global int *p) {{ int x = *p; {body}; *p = x; }}");
    compile(source.as_bytes(), "", Stage::Build).log
}

#[test]
fn every_kind_of_nesting_works_near_the_limit_and_fails_past_it() {
    for (levels_each, before, open, inner, close, after) in [
        (1, "x = ", "(", "x", ")", ""),
        (1, "x = ", "- ", "x", "", ""),
        (1, "x = ", "(int)", "x", "", ""),
        (1, "x = ", "f(", "x", ")", ""),
        (1, "x = ", "p[", "x", "]", ""),
        (1, "x = ", "x ? ", "f(x)", " : f(x)", ""),
        (2, "x = ", "f(x) && (", "x", ")", ""),
        (2, "x = ", "({ ", "x", "; })", ""),
        (1, "x = ", "sizeof ", "x", "", ""),
        (1, "", "{", "x++;", "}", ""),
        (1, "", "if (x) ", "x++", "", ""),
        (1, "", "for (; x;) ", "x++", "", ""),
        (1, "", "switch (x) case 1: ", "x++", "", ""),
        (1, "", "struct { ", "int a", "; } b", ""),
        (1, "", "typeof(", "x", ")", " y"),
        (1, "int y = ", "{", "1", "}", ""),
    ] {
        let nest = |count: usize| format!("{before}{}{inner}{}{after}", open.repeat(count), close.repeat(count));
        assert_eq!(log_of(&nest((Limit::NESTING.value - 8) / levels_each)), "", "{open}");
        let log = log_of(&nest(Limit::NESTING.value + 1));
        assert!(log.starts_with(&format!("error: {}\n", Limit::NESTING)), "{open}: {log}");
        assert_eq!(log.matches("error: ").count(), 1, "{open}: {log}");
    }
}

#[test]
fn chains_and_ladders_are_not_nesting() {
    for (start, link, end) in [
        ("x = x", " + f(x)", ""),
        ("x = x", " * 3 - x", ""),
        ("x = f(x)", " && f(x)", ""),
        ("x = f(x)", " || f(x) && x", ""),
        ("x = ", "x == 1 ? f(x) : ", "0"),
        ("", "x += ", "1"),
        ("x++", ", x++", ""),
        ("", "if (x == 1) x++; else ", "x--"),
        ("int4 v = 0; x = v", ".yzwx", ".x"),
    ] {
        assert_eq!(log_of(&format!("{start}{}{end}", link.repeat(5 * Limit::NESTING.value))), "", "{link}");
    }
    let cases: String = (0..5 * Limit::NESTING.value).map(|value| format!("case {value}: ")).collect();
    assert_eq!(log_of(&format!("switch (x) {{ {cases} x++; }}")), "");
}

/// Such a chain has no brackets to show it, but each link's value is needed inside the last.
#[test]
fn a_chain_that_nests_only_when_lowered_meets_the_limit_too() {
    let log = log_of(&format!("x = abs({}0)", "f(x) ?: ".repeat(2 * Limit::NESTING.value)));
    assert!(log.starts_with(&format!("error: {}\n", Limit::NESTING)), "{log}");
}
