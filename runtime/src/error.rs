//! Errors: an OpenCL code, and one sentence on the cause.
#![deny(missing_docs)]

use std::fmt;
use std::sync::Arc;

/// The result of anything that FerroCL can refuse or fail to do.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call or a command failed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Error {
    code: ErrorCode,
    cause: Arc<str>,
    is_bug: bool,
}

impl Error {
    /// An error with the given code, which displays as `cause`. It is for FerroCL's own crates, and not promised.
    #[doc(hidden)]
    #[cold]
    pub fn new(code: ErrorCode, cause: impl fmt::Display) -> Self {
        Self { code, cause: cause.to_string().into(), is_bug: false }
    }

    /// OpenCL has no code for a fault of the driver's. Those for a shortage would have clients free memory and try
    /// again.
    pub(crate) fn bug(cause: &str) -> Self {
        Self { is_bug: true, ..Self::new(ErrorCode::InvalidOperation, format_args!("a bug in FerroCL: {cause}")) }
    }

    /// Gives a bug the code by which this stage of the compiler fails.
    pub(crate) fn with_code_for_bug(self, code: ErrorCode) -> Self {
        if self.is_bug { Self { code, ..self } } else { self }
    }

    /// The code that the OpenCL specification gives to this kind of error.
    pub fn code(&self) -> ErrorCode {
        self.code
    }
}

/// Makes an [`Error`] from the name of its code and a formatted cause.
#[doc(hidden)]
#[macro_export]
macro_rules! __error {
    ($code:ident, $($cause:tt)+) => {
        $crate::Error::new($crate::ErrorCode::$code, format_args!($($cause)+))
    };
}

/// Returns an error unless the condition holds.
#[doc(hidden)]
#[macro_export]
macro_rules! __ensure {
    ($condition:expr, $($error:tt)+) => {
        if !$condition {
            return Err($crate::__error!($($error)+));
        }
    };
}

pub use {__ensure as ensure, __error as error};

macro_rules! error_codes {
    ($($variant:ident = $value:literal $name:literal,)*) => {
        /// An OpenCL error code. `as i32` gives its value, and it displays as its name in C.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(i32)]
        pub enum ErrorCode {
            $(#[doc = concat!("`", $name, "`")] $variant = $value,)*
        }

        impl fmt::Display for ErrorCode {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                formatter.write_str(match self {
                    $(Self::$variant => $name,)*
                })
            }
        }
    };
}

error_codes! {
    DeviceNotFound = -1 "CL_DEVICE_NOT_FOUND",
    MemObjectAllocationFailure = -4 "CL_MEM_OBJECT_ALLOCATION_FAILURE",
    OutOfResources = -5 "CL_OUT_OF_RESOURCES",
    OutOfHostMemory = -6 "CL_OUT_OF_HOST_MEMORY",
    ProfilingInfoNotAvailable = -7 "CL_PROFILING_INFO_NOT_AVAILABLE",
    MemCopyOverlap = -8 "CL_MEM_COPY_OVERLAP",
    ImageFormatMismatch = -9 "CL_IMAGE_FORMAT_MISMATCH",
    ImageFormatNotSupported = -10 "CL_IMAGE_FORMAT_NOT_SUPPORTED",
    BuildProgramFailure = -11 "CL_BUILD_PROGRAM_FAILURE",
    MisalignedSubBufferOffset = -13 "CL_MISALIGNED_SUB_BUFFER_OFFSET",
    ExecStatusErrorForEventsInWaitList = -14 "CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST",
    CompileProgramFailure = -15 "CL_COMPILE_PROGRAM_FAILURE",
    LinkProgramFailure = -17 "CL_LINK_PROGRAM_FAILURE",
    DevicePartitionFailed = -18 "CL_DEVICE_PARTITION_FAILED",
    KernelArgInfoNotAvailable = -19 "CL_KERNEL_ARG_INFO_NOT_AVAILABLE",
    InvalidValue = -30 "CL_INVALID_VALUE",
    InvalidDeviceType = -31 "CL_INVALID_DEVICE_TYPE",
    InvalidPlatform = -32 "CL_INVALID_PLATFORM",
    InvalidDevice = -33 "CL_INVALID_DEVICE",
    InvalidContext = -34 "CL_INVALID_CONTEXT",
    InvalidQueueProperties = -35 "CL_INVALID_QUEUE_PROPERTIES",
    InvalidCommandQueue = -36 "CL_INVALID_COMMAND_QUEUE",
    InvalidHostPtr = -37 "CL_INVALID_HOST_PTR",
    InvalidMemObject = -38 "CL_INVALID_MEM_OBJECT",
    InvalidImageFormatDescriptor = -39 "CL_INVALID_IMAGE_FORMAT_DESCRIPTOR",
    InvalidImageSize = -40 "CL_INVALID_IMAGE_SIZE",
    InvalidSampler = -41 "CL_INVALID_SAMPLER",
    InvalidBinary = -42 "CL_INVALID_BINARY",
    InvalidBuildOptions = -43 "CL_INVALID_BUILD_OPTIONS",
    InvalidProgram = -44 "CL_INVALID_PROGRAM",
    InvalidProgramExecutable = -45 "CL_INVALID_PROGRAM_EXECUTABLE",
    InvalidKernelName = -46 "CL_INVALID_KERNEL_NAME",
    InvalidKernelDefinition = -47 "CL_INVALID_KERNEL_DEFINITION",
    InvalidKernel = -48 "CL_INVALID_KERNEL",
    InvalidArgIndex = -49 "CL_INVALID_ARG_INDEX",
    InvalidArgValue = -50 "CL_INVALID_ARG_VALUE",
    InvalidArgSize = -51 "CL_INVALID_ARG_SIZE",
    InvalidKernelArgs = -52 "CL_INVALID_KERNEL_ARGS",
    InvalidWorkDimension = -53 "CL_INVALID_WORK_DIMENSION",
    InvalidWorkGroupSize = -54 "CL_INVALID_WORK_GROUP_SIZE",
    InvalidWorkItemSize = -55 "CL_INVALID_WORK_ITEM_SIZE",
    InvalidGlobalOffset = -56 "CL_INVALID_GLOBAL_OFFSET",
    InvalidEventWaitList = -57 "CL_INVALID_EVENT_WAIT_LIST",
    InvalidEvent = -58 "CL_INVALID_EVENT",
    InvalidOperation = -59 "CL_INVALID_OPERATION",
    InvalidBufferSize = -61 "CL_INVALID_BUFFER_SIZE",
    InvalidGlobalWorkSize = -63 "CL_INVALID_GLOBAL_WORK_SIZE",
    InvalidProperty = -64 "CL_INVALID_PROPERTY",
    InvalidImageDescriptor = -65 "CL_INVALID_IMAGE_DESCRIPTOR",
    InvalidCompilerOptions = -66 "CL_INVALID_COMPILER_OPTIONS",
    InvalidLinkerOptions = -67 "CL_INVALID_LINKER_OPTIONS",
    InvalidDevicePartitionCount = -68 "CL_INVALID_DEVICE_PARTITION_COUNT",
    InvalidPipeSize = -69 "CL_INVALID_PIPE_SIZE",
    InvalidDeviceQueue = -70 "CL_INVALID_DEVICE_QUEUE",
    InvalidSpecId = -71 "CL_INVALID_SPEC_ID",
    InvalidCommandBuffer = -1138 "CL_INVALID_COMMAND_BUFFER_KHR",
    InvalidSyncPointWaitList = -1139 "CL_INVALID_SYNC_POINT_WAIT_LIST_KHR",
    InvalidMutableCommand = -1141 "CL_INVALID_MUTABLE_COMMAND_KHR",
}
