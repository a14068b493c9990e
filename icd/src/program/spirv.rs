//! Programs in SPIR-V, and what the device says of that language.

use std::ffi::CString;
use std::sync::Mutex;

use ferrocl_runtime::{OnceBox, Spirv};

use super::{Origin, Program};
use crate::context::Context;
use crate::device::Device;
use crate::prelude::*;

fn require_spirv(context: &Context) -> Result<()> {
    let versions = context.device().limits().spirv_versions();
    ensure!(!versions.is_empty(), InvalidOperation, "the device does not support intermediate languages");
    Ok(())
}

pub(crate) fn create(context: cl_context, module: Option<&[u8]>) -> Result<Handle<Program>> {
    let context = Handle::<Context>::get(context)?;
    require_spirv(&context)?;
    let module = module.ok_or_else(|| error!(InvalidValue, "the module is null"))?;
    Program::new(context.clone(), context.devices.clone(), Origin::Spirv(Mutex::new(Spirv::read(module)?)))
}

pub(crate) fn specialise(program: cl_program, id: cl_uint, value: Option<&[u8]>) -> Result<()> {
    let program = Handle::<Program>::get(program)?;
    require_spirv(&program.context)?;
    let Origin::Spirv(spirv) = &program.origin else {
        return Err(error!(InvalidProgram, "the program was not made from SPIR-V"));
    };
    lock(spirv).specialise(id, value.ok_or_else(|| error!(InvalidValue, "the value is null"))?)
}

pub(crate) fn device_info(device: &Handle<Device>, name: cl_device_info) -> Option<Answer> {
    let limits = device.inner.limits();
    let versions = limits.spirv_versions().iter();
    Some(match name {
        CL_DEVICE_IL_VERSION => {
            Answer::text(Vec::from_iter(versions.map(|(major, minor)| format!("SPIR-V_{major}.{minor}"))).join(" "))
        }
        CL_DEVICE_ILS_WITH_VERSION => Answer::names_and_versions(
            versions.map(|&(major, minor)| ("SPIR-V", make_version(major.into(), minor.into(), 0))),
        ),
        CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS => {
            static SETS: OnceBox<Vec<CString>> = OnceBox::new();
            lasting(&SETS, &limits.spirv_environment().instruction_sets)
        }
        CL_DEVICE_SPIRV_EXTENSIONS => {
            static EXTENSIONS: OnceBox<Vec<CString>> = OnceBox::new();
            lasting(&EXTENSIONS, &limits.spirv_environment().extensions)
        }
        CL_DEVICE_SPIRV_CAPABILITIES => Answer::array(&limits.spirv_environment().capabilities),
        _ => return None,
    })
}

/// Pointers to names, which must outlive the call. All of a process's devices have one profile, and so the same names.
fn lasting(store: &'static OnceBox<Vec<CString>>, names: &[&str]) -> Answer {
    let names = store.get_or_init(|| Box::new(names.iter().flat_map(|&name| CString::new(name)).collect()));
    Answer::array(&Vec::from_iter(names.iter().map(|name| name.as_ptr().cast_mut().cast::<c_void>())))
}
