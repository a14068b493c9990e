//! The device's fixed limits and optional features. What the driver reports and what it enforces both come from here.

/// The most work-items in a work-group, in total and in each dimension.
pub const MAX_WORK_GROUP_SIZE: usize = 4096;
/// Rows of this many work-items fill the vector registers on every tier.
pub const PREFERRED_WORK_GROUP_MULTIPLE: usize = 64;
pub const LOCAL_MEMORY_SIZE: usize = 256 << 10;
/// Constant memory is ordinary memory, so this is only what the device reports: larger buffers work too.
pub const CONSTANT_BUFFER_SIZE: usize = 4 << 20;
/// The most private memory that the work-items of one work-group can have between them.
pub const MAX_PRIVATE_MEMORY_PER_GROUP: usize = 1 << 30;
/// The alignment in bytes of buffers and of the origins of sub-buffers: that of the widest vector, `long16`.
pub const MEMORY_ALIGNMENT: usize = 128;
pub const MAX_PARAMETER_SIZE: usize = 4096;
pub const PRINTF_BUFFER_SIZE: usize = 16 << 20;

/// The most elements along an axis of a 1D or 2D image.
pub const MAX_IMAGE2D_SIZE: usize = 1 << 16;
pub const MAX_IMAGE3D_SIZE: usize = 1 << 12;
pub const MAX_IMAGE_ARRAY_SIZE: usize = 1 << 12;
pub const MAX_IMAGE_BUFFER_SIZE: usize = 1 << 28;

/// The extensions that the device reports and the front end enables.
pub const EXTENSIONS: &[&str] = &[
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_image2d_from_buffer",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
];

/// The optional features of OpenCL C 3.0 that the device reports and the front end enables.
pub const FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_fp16",
    "__opencl_c_fp64",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_read_write_images",
];
