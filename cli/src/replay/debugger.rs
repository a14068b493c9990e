//! `--debug`: the same replay under gdb, which is told where to stop.

use std::ffi::OsString;
use std::path::{self, Path};
use std::process::{Command, ExitCode};

use ferrocl::Config;
use ferrocl_runtime::{Breakpoint, Capture, Device, print_error};

use crate::os::child;
use crate::{Failure, layout};

pub fn debug(
    capture: &Capture,
    file: &Path,
    mut config: Config,
    gdb_arguments: &[OsString],
) -> Result<ExitCode, Failure> {
    let temporary = tempfile::Builder::new().prefix("ferrocl-sources-").tempdir();
    let temporary = temporary.map_err(|cause| format!("--debug needs a temporary folder for the sources: {cause}"))?;
    config.dump = Some(temporary.path().into());
    let breakpoint = capture.load(&Device::new(config))?.breakpoint();
    capture.finding().inspect(|text| print_error(&text.replace(|it: char| it.is_control() && it != '\n', " ")));

    let mut gdb = Command::new("gdb");
    gdb.envs([("FERROCL_DEBUG", "1"), ("FERROCL_CHECK", ""), ("FERROCL_TIMEOUT", "")])
        .env("FERROCL_DUMP", temporary.path());
    gdb.args(["--quiet", "-ex", "set breakpoint pending on", "-ex", "set print thread-events off"]);
    if let Some(breakpoint) = breakpoint {
        gdb.args(["-ex", &break_command(&breakpoint), "-ex", "run"]);
    }
    let file = path::absolute(file).map_err(|cause| format!("cannot find {}: {cause}", file.display()))?;
    gdb.args(gdb_arguments).arg("--args").arg(layout::own_path()?).args(["replay", "--time=1"]).arg(file);
    let end = child::run(&mut gdb).map_err(|cause| format!("cannot run gdb: {cause}"))?;
    Ok(end.status.code().map_or(ExitCode::FAILURE, |code| (code as u8).into()))
}

/// It has no text of the user's: a dumped file's own name is only letters, digits and a few harmless marks.
fn break_command(Breakpoint { path, line, work_item }: &Breakpoint) -> String {
    let condition =
        |[x, y, z]: [u64; 3]| format!(" if __global_id[0] == {x} && __global_id[1] == {y} && __global_id[2] == {z}");
    let file = path.file_name().unwrap_or_default().display();
    format!("break {file}:{line}{}", work_item.map(condition).unwrap_or_default())
}
