//! Programs: where they come from, and what has been built for each of their devices.

mod build;
pub(crate) mod spirv;

use std::sync::{Arc, Mutex};

pub(crate) use build::{build, compile, link};
use ferrocl_runtime::{ProgramKind, Spirv};

use crate::context::Context;
use crate::device::Devices;
use crate::prelude::*;

pub(crate) struct Program {
    origin: Origin,
    pub devices: Devices,
    pub context: Handle<Context>,
    /// One for each device.
    builds: Mutex<Vec<Build>>,
    /// Each kernel object holds a clone, and the program cannot be rebuilt while any does.
    attached: Arc<()>,
}
object!(Program, "program", InvalidProgram);

enum Origin {
    Source(Vec<u8>),
    Spirv(Mutex<Spirv>),
    Binary,
    Link,
}

#[derive(Clone)]
struct Build {
    status: cl_build_status,
    options: Vec<u8>,
    log: String,
    code: Option<runtime::Program>,
}

impl Build {
    const NONE: Self = Self { status: CL_BUILD_NONE, options: Vec::new(), log: String::new(), code: None };

    fn executable(&self) -> Option<&runtime::Program> {
        self.code.as_ref().filter(|code| self.status == CL_BUILD_SUCCESS && code.kind() == ProgramKind::Executable)
    }
}

/// A program's executables, one for each device that has one, which stay current for as long as this is held.
#[derive(Clone)]
pub(crate) struct Executables {
    pub by_device: Vec<Option<runtime::Program>>,
    pub first: runtime::Program,
    pub attachment: Arc<()>,
}

impl Program {
    fn new(context: Handle<Context>, devices: Devices, origin: Origin) -> Result<Handle<Self>> {
        let builds = Mutex::new(vec![Build::NONE; devices.len()]);
        Handle::new(Self { origin, devices, context, builds, attached: Arc::default() })
    }

    fn source(&self) -> Option<&[u8]> {
        match &self.origin {
            Origin::Source(source) => Some(source),
            Origin::Spirv(_) | Origin::Binary | Origin::Link => None,
        }
    }

    pub fn is_from_binary(&self) -> bool {
        matches!(self.origin, Origin::Binary)
    }

    pub fn executables(&self) -> Result<Executables> {
        let builds = lock(&self.builds);
        let by_device: Vec<_> = builds.iter().map(|build| build.executable().cloned()).collect();
        let first = by_device.iter().flatten().next().cloned();
        let first = first.ok_or_else(|| error!(InvalidProgramExecutable, "the program has not been built"))?;
        Ok(Executables { by_device, first, attachment: self.attached.clone() })
    }

    fn kernel_names(&self) -> Result<Vec<String>> {
        Ok(self.executables()?.first.kernels().map(|kernel| kernel.name().to_owned()).collect())
    }

    fn binaries(&self) -> Vec<Option<Arc<[u8]>>> {
        lock(&self.builds).iter().map(|build| build.code.as_ref().map(runtime::Program::binary)).collect()
    }
}

pub(crate) fn create_with_source(context: cl_context, strings: Option<Vec<Option<&[u8]>>>) -> Result<Handle<Program>> {
    let context = Handle::<Context>::get(context)?;
    let strings =
        strings.filter(|strings| !strings.is_empty()).ok_or_else(|| error!(InvalidValue, "there are no strings"))?;
    let mut source = Vec::new();
    for (index, string) in strings.into_iter().enumerate() {
        let mut string = string.ok_or_else(|| error!(InvalidValue, "string {index} is null"))?;
        // Lengths are often taken with `sizeof`, which counts the NUL.
        while let [text @ .., 0] = string {
            string = text;
        }
        source.extend_from_slice(string);
    }
    Program::new(context.clone(), context.devices.clone(), Origin::Source(source))
}

pub(crate) fn create_with_binaries(
    context: cl_context,
    devices: List<cl_device_id>,
    binaries: Option<Vec<Option<&[u8]>>>,
    statuses: OutList<cl_int>,
) -> Result<Handle<Program>> {
    let context = Handle::<Context>::get(context)?;
    let listed = devices.required("device list")?;
    let devices = context.devices.members(listed)?;
    let binaries = binaries.ok_or_else(|| error!(InvalidValue, "the binaries or their lengths are null"))?;
    let load = |binary: Option<&[u8]>| match binary {
        None | Some([]) => Err(error!(InvalidValue, "a binary is null or empty")),
        Some(binary) => runtime::Program::from_binary(context.device(), binary),
    };
    let codes: Vec<_> = binaries.into_iter().map(load).collect();
    statuses.fill(codes.iter().map(|code| code.as_ref().map_or_else(|error| error.code() as cl_int, |_| CL_SUCCESS)));
    let program = Program::new(context, devices, Origin::Binary)?;
    for (&device, code) in listed.iter().zip(codes) {
        lock(&program.builds)[program.devices.index(device)?].code = Some(code?);
    }
    Ok(program)
}

pub(crate) fn info(program: cl_program, name: cl_program_info) -> Result<Answer> {
    let program = Handle::<Program>::get(program)?;
    Ok(match name {
        CL_PROGRAM_REFERENCE_COUNT => Answer::uint(program.reference_count()),
        CL_PROGRAM_CONTEXT => Answer::handle(&program.context),
        CL_PROGRAM_NUM_DEVICES => Answer::uint(program.devices.len() as cl_uint),
        CL_PROGRAM_DEVICES => Answer::handles(&program.devices),
        CL_PROGRAM_SOURCE => {
            Answer::text(Vec::from_iter(program.source().into_iter().flatten().copied().filter(|&byte| byte != 0)))
        }
        CL_PROGRAM_IL => match &program.origin {
            Origin::Spirv(spirv) => Answer::array(lock(spirv).bytes()),
            _ => Answer::empty(),
        },
        CL_PROGRAM_BINARY_SIZES => {
            let size = |binary: &Option<Arc<[u8]>>| binary.as_deref().map_or(0, <[u8]>::len);
            Answer::array(&program.binaries().iter().map(size).collect::<Vec<_>>())
        }
        CL_PROGRAM_BINARIES => Answer::Binaries(program.binaries()),
        CL_PROGRAM_NUM_KERNELS => Answer::size(program.kernel_names()?.len()),
        CL_PROGRAM_KERNEL_NAMES => Answer::text(program.kernel_names()?.join(";")),
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            program.executables().map(|_| Answer::flag(false))?
        }
        _ => return Err(unknown_query(name)),
    })
}

pub(crate) fn build_info(program: cl_program, device: cl_device_id, name: cl_program_build_info) -> Result<Answer> {
    let program = Handle::<Program>::get(program)?;
    let build = &lock(&program.builds)[program.devices.index(device)?];
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => Answer::int(build.status),
        CL_PROGRAM_BUILD_OPTIONS => Answer::text(&build.options),
        CL_PROGRAM_BUILD_LOG => Answer::text(&build.log),
        CL_PROGRAM_BINARY_TYPE => Answer::uint(match build.code.as_ref().map(runtime::Program::kind) {
            None => CL_PROGRAM_BINARY_TYPE_NONE,
            Some(ProgramKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
            Some(ProgramKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
            Some(ProgramKind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        }),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => {
            Answer::size(build.code.as_ref().map_or(0, runtime::Program::global_variable_bytes))
        }
        _ => return Err(unknown_query(name)),
    })
}
