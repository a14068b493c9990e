//! Building, compiling and linking. Each is over when its call returns.

use std::sync::Arc;

use ferrocl_runtime::{Built, ProgramKind};

use super::{Build, Origin, Program};
use crate::abi::ObjectCallback;
use crate::context::Context;
use crate::prelude::*;

type Notify = Result<Option<ObjectCallback>>;

/// The devices that a call names, or `None` if it means them all.
fn named_devices(devices: List<'_, cl_device_id>) -> Result<Option<&[cl_device_id]>> {
    Ok(Some(devices.optional("device list", ErrorCode::InvalidValue)?).filter(|devices| !devices.is_empty()))
}

impl Program {
    fn device_indices(&self, devices: List<cl_device_id>) -> Result<Vec<usize>> {
        match named_devices(devices)? {
            Some(devices) => self.devices.indices(devices),
            None => Ok((0..self.devices.len()).collect()),
        }
    }

    /// Replaces the builds of some devices. `make` is given each device's index, and the options.
    fn rebuild(
        &self,
        indices: &[usize],
        options: Option<&[u8]>,
        mut make: impl FnMut(usize, &str) -> Built,
    ) -> Result<Result<()>> {
        let mut builds = lock(&self.builds);
        ensure!(Arc::strong_count(&self.attached) == 1, InvalidOperation, "the program still has kernel objects");
        let is_busy = indices.iter().any(|&index| builds[index].status == CL_BUILD_IN_PROGRESS);
        ensure!(!is_busy, InvalidOperation, "the program is being built");
        indices.iter().for_each(|&index| builds[index].status = CL_BUILD_IN_PROGRESS);
        drop(builds);

        let (options, mut outcome) = (options.unwrap_or_default(), Ok(()));
        for &index in indices {
            let Built { program, log } = make(index, &String::from_utf8_lossy(options));
            let status = if program.is_ok() { CL_BUILD_SUCCESS } else { CL_BUILD_ERROR };
            let build = &mut lock(&self.builds)[index];
            // A binary is all that its program has, so it outlasts a build that fails.
            let loaded = build.code.take().filter(|_| self.is_from_binary());
            *build = Build { status, options: options.to_vec(), log, code: program.clone().ok().or(loaded) };
            outcome = outcome.and(program.map(drop));
        }
        Ok(outcome)
    }

    /// The same, for what gives all devices the same code.
    fn rebuild_alike(
        &self,
        indices: &[usize],
        options: Option<&[u8]>,
        make: impl Fn(&str) -> Built,
    ) -> Result<Result<()>> {
        let mut first: Option<Built> = None;
        self.rebuild(indices, options, |_, options| match &first {
            Some(first) => first.for_another_device(),
            None => first.insert(make(options)).clone(),
        })
    }

    fn code(&self, index: usize) -> Option<runtime::Program> {
        lock(&self.builds)[index].code.clone()
    }
}

/// Tells the application that the work is over, whether or not it succeeded.
fn conclude(program: &Handle<Program>, notify: Option<ObjectCallback>, outcome: Result<()>) -> Result<()> {
    if let Some(notify) = notify {
        let program = program.clone();
        runtime::post_callback(move || notify.call(program.raw().addr()));
        runtime::await_callbacks();
    }
    outcome
}

pub(crate) fn build(
    program: cl_program,
    devices: List<cl_device_id>,
    options: Option<&[u8]>,
    notify: Notify,
) -> Result<()> {
    let (program, notify) = (Handle::<Program>::get(program)?, notify?);
    let (indices, device) = (program.device_indices(devices)?, program.context.device());
    let outcome = match &program.origin {
        Origin::Source(source) => {
            program.rebuild_alike(&indices, options, |options| runtime::Program::build(device, source, options))?
        }
        Origin::Spirv(spirv) => {
            let spirv = lock(spirv).clone();
            program
                .rebuild_alike(&indices, options, |options| runtime::Program::build_spirv(device, &spirv, options))?
        }
        Origin::Binary => program.rebuild(&indices, options, |index, options| {
            program.code(index).expect("each device was given a binary").make_executable(options)
        })?,
        Origin::Link => {
            return Err(error!(InvalidOperation, "the program was made by linking, and has nothing to build"));
        }
    };
    conclude(&program, notify, outcome)
}

pub(crate) fn compile(
    program: cl_program,
    devices: List<cl_device_id>,
    options: Option<&[u8]>,
    headers: List<cl_program>,
    names: Option<Vec<Option<&[u8]>>>,
    notify: Notify,
) -> Result<()> {
    let (program, notify) = (Handle::<Program>::get(program)?, notify?);
    let (indices, device) = (program.device_indices(devices)?, program.context.device());
    // The specification has the headers ignored.
    if let Origin::Spirv(spirv) = &program.origin {
        let spirv = lock(spirv).clone();
        let compile = |options: &str| runtime::Program::compile_spirv(device, &spirv, options);
        return conclude(&program, notify, program.rebuild_alike(&indices, options, compile)?);
    }
    let headers = headers.optional("list of headers", ErrorCode::InvalidValue)?;
    ensure!(names.is_none() == headers.is_empty(), InvalidValue, "headers and their names must be given together");
    let names = names.into_iter().flatten().map(|name| name.map(String::from_utf8_lossy)).collect::<Option<Vec<_>>>();
    let names = names.ok_or_else(|| error!(InvalidValue, "the name of a header is null"))?;
    let headers = programs_in(&program.context, headers)?;
    let no_source = || error!(InvalidOperation, "the program or one of its headers has no source");
    let source = program.source().ok_or_else(no_source)?;
    let headers = names.iter().zip(&headers).map(|(name, header)| Some((name.as_ref(), header.source()?)));
    let headers: Vec<_> = headers.collect::<Option<_>>().ok_or_else(no_source)?;

    let compile = |options: &str| runtime::Program::compile(device, source, &headers, options);
    conclude(&program, notify, program.rebuild_alike(&indices, options, compile)?)
}

fn programs_in(context: &Context, programs: &[cl_program]) -> Result<Vec<Handle<Program>>> {
    let checked = |&program: &cl_program| {
        let program = Handle::<Program>::get(program)?;
        context.require_same(&program.context, "program").map(|()| program)
    };
    programs.iter().map(checked).collect()
}

/// Gives a program even if the link fails, since that is where its log is.
pub(crate) fn link(
    context: cl_context,
    devices: List<cl_device_id>,
    options: Option<&[u8]>,
    inputs: List<cl_program>,
    notify: Notify,
) -> Result<(cl_program, Result<()>)> {
    let (context, notify) = (Handle::<Context>::get(context)?, notify?);
    let devices =
        named_devices(devices)?.map_or_else(|| Ok(context.devices.clone()), |named| context.devices.members(named))?;
    let inputs = programs_in(&context, inputs.required("list of programs")?)?;

    // A device takes part if all the inputs have an object or a library for it, and is left out if none has.
    let linkable = |device| {
        let code = |input: &Handle<Program>| input.code(input.devices.position(device)?);
        inputs.iter().filter_map(code).filter(|code| code.kind() != ProgramKind::Executable).collect::<Vec<_>>()
    };
    let codes: Vec<_> = devices.iter().map(linkable).collect();
    let indices: Vec<_> = (0..codes.len()).filter(|&index| !codes[index].is_empty()).collect();
    let is_complete = !indices.is_empty() && indices.iter().all(|&index| codes[index].len() == inputs.len());
    ensure!(is_complete, InvalidOperation, "not every input is a compiled object or a library for the devices");

    let program = Program::new(context, devices, Origin::Link)?;
    let link = |index: usize, options: &str| runtime::Program::link(program.context.device(), &codes[index], options);
    let outcome = match program.rebuild(&indices, options, link)? {
        Err(error) if error.code() != ErrorCode::LinkProgramFailure => return Err(error),
        outcome => outcome,
    };
    // The callback may release the program, so the application's reference must be there before it.
    Ok((program.clone().retain(), conclude(&program, notify, outcome)))
}
