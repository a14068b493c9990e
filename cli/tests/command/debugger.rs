//! Kernels under gdb.

use crate::replay::{capture_in, captured_finding};
use crate::{Installation, faulty, printed};

fn batch<'a>(commands: &[&'a str]) -> Vec<&'a str> {
    ["-nx", "-batch"].into_iter().chain(commands.iter().flat_map(|&command| ["-ex", command])).collect()
}

#[track_caller]
fn assert_in_order(session: &str, expected: &[&str]) {
    let mut rest = session;
    for text in expected {
        rest = rest.split_once(text).unwrap_or_else(|| panic!("{text:?} is missing or too early in:\n{session}")).1;
    }
}

#[test]
fn a_replay_stops_at_the_findings_line_and_work_item() {
    let ferrocl = Installation::new(Some("bin"));
    let commands = ["print next", "print *in@3", "backtrace 2", "up", "info locals", "print __local_id"];
    let mut replay = ferrocl.command(&["replay", "--debug", &captured_finding(&ferrocl), "--"]);
    let expected = [
        "5\t    return AT(in, next);",
        "$1 = 8\n$2 = {10, 11, 12}\n",
        "#0  neighbour (in=0x",
        ", i=7) at ",
        "#1  ",
        ", n=8) at ",
        "17\t    out[i] = neighbour(in, i)",
        "ids = {4, 5, 6, 7}\ni = 7\nshape = {first = 8, scale = {x = 0.5, y = 2}}\n",
        "$3 = {3, 0, 0}",
    ];
    assert_in_order(&printed(replay.args(batch(&commands)).output().unwrap()), &expected);
}

/// The session at the finding of a kernel that `faulty::program` runs in place of its own.
fn session_at_finding(body: &str) -> String {
    let ferrocl = Installation::new(Some("bin"));
    let settings = [("FERROCL_DUMP", "kernels"), ("FERROCL_CAPTURE", "finding"), ("BODY", body)];
    faulty::run(&ferrocl, &["--check"], 0).envs(settings).output().unwrap();
    let mut replay = ferrocl.command(&["replay", "--debug", &capture_in(&ferrocl), "--"]);
    printed(replay.args(batch(&["print i"])).output().unwrap())
}

#[test]
fn a_replay_shows_the_guilty_lane_of_a_sub_group() {
    let session = session_at_finding("float sum = sub_group_reduce_add(in[i]);\nout[i == 5 ? 8 : i] = sum;");
    assert_in_order(&session, &["out[i == 5", "$1 = 5\n"]);
}

#[test]
fn a_replay_stops_at_a_barrier_that_only_some_reach() {
    let session = session_at_finding("if (i == 2) {\nbarrier(CLK_LOCAL_MEM_FENCE);\n}\nout[i] = 5;");
    assert_in_order(&session, &["\tbarrier(", "$1 = 2\n"]);
}

#[test]
fn a_program_built_with_g_is_stepped_line_by_line() {
    let commands = [
        "set breakpoint pending on",
        "break smooth",
        "run",
        "next",
        "next",
        "delete",
        "break 16 if __global_id[0] == 6 && i == 1",
        "continue",
        "next",
        "next",
        "print i",
        "step",
        "next",
        "set variable next = 3",
        "finish",
        "delete",
        "tbreak 17",
        "continue",
        "print out[6]",
        "continue",
    ];
    let expected = [
        "smooth (out=0x",
        "9\t    int i = get_global_id(0);\n10\t",
        "11\t    ids[",
        "16\t        shape.first += i;\n15\t",
        "17\t",
        "$1 = 6\nneighbour (in=0x",
        "4\t    int next = i + STEP;\n5\t",
        "17\t",
        "$2 = 6.5\n",
        "exited normally",
    ];
    let (ferrocl, words) =
        (Installation::new(Some("bin")), [&["--", "gdb"], &batch(&commands)[..], &["--args"]].concat());
    assert_in_order(&printed(faulty::run(&ferrocl, &words, 0).output().unwrap()), &expected);
}

#[test]
fn without_a_debugger_only_the_setting_changes_the_code() {
    let ferrocl = Installation::new(Some("bin"));
    for (switch, is_for_debugger) in [("0", false), ("1", true)] {
        let settings = [("FERROCL_DEBUG", switch), ("FERROCL_DUMP", "kernels")];
        let output = faulty::run(&ferrocl, &["--times"], 0).envs(settings).output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stderr).contains("for a debugger"), is_for_debugger);
        printed(output);
    }
}
