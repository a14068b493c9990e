//! Asks a loader or a driver for its platforms, in a child process, since any vendor's driver may crash it.
#![allow(unsafe_code)]

use std::error::Error;
use std::ffi::{CStr, OsString, c_void};
use std::io::{self, BufRead, BufReader, PipeWriter, Write};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::ptr;
use std::thread::{self, JoinHandle};

use libloading::Library;
use opencl_sys::{CL_PLATFORM_NAME, CL_SUCCESS, cl_int, cl_platform_id, cl_uint};

use crate::os::child::Death;
use crate::terminal::print;
use crate::{Failure, layout};

/// Tells the child's answer from what drivers print.
const MARK: &str = "platform: ";
const MAX_PLATFORMS: usize = 64;

type GetPlatformIds = unsafe extern "C" fn(cl_uint, *mut cl_platform_id, *mut cl_uint) -> cl_int;
type GetPlatformInfo = unsafe extern "C" fn(cl_platform_id, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;

#[derive(clap::Args)]
pub struct Options {
    library: OsString,
}

pub enum Answer {
    Platforms(Vec<String>),
    /// With the dynamic linker's reason.
    Unusable(String),
    /// With the status.
    Crashed(String),
}

pub fn ask(library: &Path, environment: &[(&str, &Path)]) -> Result<Answer, String> {
    let mut child = Command::new(layout::own_path()?);
    child.args(["probe", "--"]).arg(library).envs(environment.iter().copied());
    let output = output_of(&mut child).map_err(|cause| format!("cannot start a child process: {cause}"))?;
    let [names, errors] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    Ok(match Death::of(output.status) {
        None if output.status.success() => {
            Answer::Platforms(names.lines().filter_map(|line| Some(line.split_once(MARK)?.1.into())).collect())
        }
        None => Answer::Unusable(errors.lines().last().unwrap_or_default().trim_start_matches("ferrocl: ").into()),
        Some(_) => Answer::Crashed(output.status.to_string()),
    })
}

fn output_of(child: &mut Command) -> io::Result<Output> {
    let (stdout, stderr) = (Capture::start()?, Capture::start()?);
    let status =
        child.stdin(Stdio::null()).stdout(stdout.pipe.try_clone()?).stderr(stderr.pipe.try_clone()?).status()?;
    Ok(Output { status, stdout: stdout.finish()?, stderr: stderr.finish()? })
}

/// Reads a pipe up to a mark of its own, since a process that a driver leaves behind would keep it from ending.
struct Capture {
    pipe: PipeWriter,
    reader: JoinHandle<Vec<Vec<u8>>>,
}

impl Capture {
    const END: &[u8] = b"<the child has ended>";

    fn start() -> io::Result<Self> {
        let (output, pipe) = io::pipe()?;
        let lines = BufReader::new(output).split(b'\n').map_while(Result::ok).take_while(|line| line != Self::END);
        Ok(Self { pipe, reader: thread::Builder::new().spawn(|| lines.collect())? })
    }

    fn finish(mut self) -> io::Result<Vec<u8>> {
        self.pipe.write_all(&[b"\n", Self::END, b"\n"].concat())?;
        Ok(self.reader.join().expect("reading does not panic").join(&b'\n'))
    }
}

/// The child's side.
pub fn answer(options: &Options) -> Result<(), Failure> {
    // SAFETY: the library is one that applications would load as well. Like them, this never closes it.
    let library = ManuallyDrop::new(unsafe { Library::new(&options.library) }.map_err(reason)?);
    // SAFETY: the specification gives the functions of these names these types.
    let (get_ids, get_info) = unsafe {
        (
            library.get::<GetPlatformIds>("clGetPlatformIDs").map_err(reason)?,
            library.get::<GetPlatformInfo>("clGetPlatformInfo").map_err(reason)?,
        )
    };

    let mut platforms = [ptr::null_mut(); MAX_PLATFORMS];
    // SAFETY: the array has the room that is stated. Where there is no platform, the call fails and leaves it null.
    unsafe { get_ids(MAX_PLATFORMS as cl_uint, platforms.as_mut_ptr(), ptr::null_mut()) };
    for platform in platforms.into_iter().filter(|platform| !platform.is_null()) {
        let mut name = [0u8; 1024];
        // SAFETY: the platform is the library's, and the array has the room that is stated.
        let status =
            unsafe { get_info(platform, CL_PLATFORM_NAME, name.len(), name.as_mut_ptr().cast(), ptr::null_mut()) };
        let name = CStr::from_bytes_until_nul(&name).ok().filter(|_| status == CL_SUCCESS).unwrap_or(c"unnamed");
        print(&format!("{MARK}{}\n", name.to_string_lossy()))?;
    }
    Ok(())
}

fn reason(error: libloading::Error) -> String {
    error.source().unwrap_or(&error).to_string()
}
