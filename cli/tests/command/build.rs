//! `build`, and the progress that it shares with other commands.

use std::fs;
use std::process::Command;

use ferrocl::{Config, Device, Program};

use crate::{Installation, assert_fails, printed};

const SOURCE: &str = "kernel void fill(global int *out) {\n    *out = VALUE | 1;\n}\n";

fn with_source() -> Installation {
    let ferrocl = Installation::new(None);
    ferrocl.write("a b.cl", SOURCE);
    ferrocl
}

#[test]
fn a_binary_loads_without_its_source() {
    let ferrocl = with_source();
    let output = ferrocl.run(&["build", "a b.cl", "--options", "-D VALUE=2", "-o", "fill.bin"]);
    assert!(output.status.success() && output.stdout.is_empty() && output.stderr.is_empty(), "{output:?}");
    let binary = fs::read(ferrocl.path("fill.bin")).unwrap();
    let program = Program::from_binary(&Device::new(Config::default()), &binary).unwrap();
    assert_eq!(program.kernels().map(|kernel| kernel.name().to_owned()).collect::<Vec<_>>(), ["fill"]);
}

#[test]
fn a_diagnostic_names_the_file_and_is_coloured_only_where_that_is_wanted() {
    let ferrocl = with_source();
    let [plain, coloured] = ["", "1"].map(|force| {
        let mut command = ferrocl.command(&["build", "a b.cl", "-o", "fill.bin"]);
        let output = command.env("CLICOLOR_FORCE", force).env_remove("NO_COLOR").output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    });
    assert!(plain.contains(" --> a b.cl:2:12\n  |\n2 |     *out = VALUE | 1;\n  |            ^^^^^\n"), "{plain}");
    assert!(
        coloured.contains("\x1b[91merror\x1b[0m") && coloured.contains("\x1b[91m            ^^^^^"),
        "{coloured:?}"
    );
    assert_eq!(anstream::adapter::strip_str(&coloured).to_string(), plain);
    assert!(!ferrocl.path("fill.bin").exists());
}

#[test]
fn it_says_what_is_wrong_with_its_arguments() {
    let ferrocl = with_source();
    assert_fails(ferrocl.run(&["build", "absent.cl"]), 1, "cannot read absent.cl");
    assert_fails(ferrocl.run(&["build", "a b.cl", "--options=-cl-fastest"]), 1, "-cl-fastest");
    assert_fails(ferrocl.run(&["build", "a b.cl", "--options=-DVALUE", "-o", "absent/a"]), 1, "cannot write absent/a");
    assert_fails(ferrocl.run(&["build", "a b.cl", "--options=-DVALUE", "-o", "./a b.cl"]), 1, "which is the source");
    assert_eq!(fs::read_to_string(ferrocl.path("a b.cl")).unwrap(), SOURCE);
}

/// The demo draws for a set time, which is long enough.
#[test]
fn progress_shows_only_on_a_terminal() {
    let ferrocl = Installation::new(None);
    assert_eq!(ferrocl.run(&["demo", "--width", "16"]).stderr, b"");
    let mut terminal = Command::new("script");
    terminal.args(["--quiet", "--return", "--command", "bin/ferrocl demo --width 16", "/dev/null"]);
    terminal.env("TERM", "xterm").env_remove("NO_COLOR").current_dir(ferrocl.path(""));
    let screen = printed(terminal.output().unwrap());
    assert!(screen.contains(" drawing ("), "{screen:?}");
}
