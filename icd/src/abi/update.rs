//! The structures that describe an update of a command buffer, under the same condition as [`arguments`](super::arguments).

use std::ffi::c_void;
use std::marker::PhantomData;

use ferrocl_runtime::{ErrorCode, Result, ensure, error};
use opencl_sys::*;

use super::List;
use super::arguments::{array, bytes, list, read};

/// A change to one recorded launch, whose pointers are valid for `'a`.
pub(crate) struct Update<'a>(cl_mutable_dispatch_config_khr, PhantomData<&'a ()>);

/// What `clSetKernelArg` and `clSetKernelExecInfo` take: an index or a name, a size and a value.
type Setting<'a> = (cl_uint, usize, Option<&'a [u8]>);

pub(crate) unsafe fn updates<'a>(
    kinds: List<cl_command_buffer_update_type_khr>,
    configurations: List<*const c_void>,
) -> Result<Vec<Update<'a>>> {
    let kinds = kinds.optional("list of types", ErrorCode::InvalidValue)?;
    let configurations = configurations.optional("list of configurations", ErrorCode::InvalidValue)?;
    let update = |(&kind, &configuration): (&cl_uint, &*const c_void)| {
        ensure!(
            kind == CL_STRUCTURE_TYPE_MUTABLE_DISPATCH_CONFIG_KHR,
            InvalidValue,
            "{kind:#x} is not a type of update"
        );
        // SAFETY: see the module's header.
        let configuration = unsafe { read(configuration.cast()) };
        Ok(Update(configuration.ok_or_else(|| error!(InvalidValue, "a configuration is null"))?, PhantomData))
    };
    kinds.iter().zip(configurations).map(update).collect()
}

impl<'a> Update<'a> {
    pub fn command(&self) -> cl_mutable_command_khr {
        self.0.command
    }

    /// Zero leaves it as it is.
    pub fn dimensions(&self) -> usize {
        self.0.work_dim as usize
    }

    /// The offset, the global size and the local size. `dimensions` must be those of the recorded launch.
    pub fn sizes(&self, dimensions: usize) -> [Option<&'a [usize]>; 3] {
        let pointers = [self.0.global_work_offset, self.0.global_work_size, self.0.local_work_size];
        // SAFETY: see the module's header.
        pointers.map(|sizes| unsafe { array(sizes, dimensions) })
    }

    pub fn arguments(&self) -> Result<Vec<Setting<'a>>> {
        // SAFETY: see the module's header.
        unsafe {
            let all = list(self.0.num_args, self.0.arg_list).optional("list of arguments", ErrorCode::InvalidValue)?;
            Ok(all.iter().map(|it| (it.arg_index, it.arg_size, bytes(it.arg_value, it.arg_size))).collect())
        }
    }

    pub fn svm_arguments(&self) -> Result<&'a [cl_mutable_dispatch_arg_khr]> {
        // SAFETY: see the module's header.
        let all = unsafe { list(self.0.num_svm_args, self.0.arg_svm_list) };
        all.optional("list of SVM arguments", ErrorCode::InvalidValue)
    }

    pub fn execution_info(&self) -> Result<Vec<Setting<'a>>> {
        // SAFETY: see the module's header.
        unsafe {
            let all = list(self.0.num_exec_infos, self.0.exec_info_list);
            let all = all.optional("list of execution information", ErrorCode::InvalidValue)?.iter();
            Ok(all.map(|it| (it.param_name, it.param_value_size, bytes(it.param_value, it.param_value_size))).collect())
        }
    }
}
