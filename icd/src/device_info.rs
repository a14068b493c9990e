//! What the device says of itself.

use ferrocl_runtime::{DeviceType, MEMORY_ALIGNMENT};

use crate::device::Device;
use crate::memory::pipe;
use crate::prelude::*;
use crate::program::spirv;
use crate::{command_buffer, device_queue, platform, queue, svm, usm};

const FLOATING_POINT: cl_device_fp_config = CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST;
const DIRECTED_ROUNDING: cl_device_fp_config = CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
/// The queries of `cl_ext_float_atomics`, which `opencl-sys` lacks. That for `double` lies between these.
const CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4231;
const CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT: cl_device_info = 0x4233;
/// Loads and stores, additions, and minima and maxima: the first three bits for `global`, and from bit 16 for `local`.
const ALL_FP_ATOMIC_CAPABILITIES: cl_ulong = 0b111 << 16 | 0b111;

const OPENCL_C_VERSIONS: [(u32, u32); 6] = [(1, 0), (1, 1), (1, 2), (2, 0), (3, 0), (3, 1)];
/// What is reported where the profile sets no limit. Programs size their data by these, but more works too.
const CONSTANT_BUFFER_SIZE: usize = 4 << 20;
const GLOBAL_VARIABLE_SIZE: usize = 4 << 20;
const PARAMETER_SIZE: usize = 4096;
const PRINTF_BUFFER_SIZE: usize = 16 << 20;

pub(crate) fn info(device: cl_device_id, name: cl_device_info) -> Result<Answer> {
    let device = Handle::<Device>::get(device)?;
    let groups = [
        identity,
        partitioning,
        execution,
        memory,
        arithmetic,
        images,
        language_features,
        spirv::device_info,
        usm::device_info,
        command_buffer::device_info,
        |device: &Handle<Device>, name| pipe::device_info(device.inner.limits(), name),
        |device: &Handle<Device>, name| device_queue::device_info(device.inner.limits(), name),
        absent_features,
    ];
    groups.into_iter().find_map(|group: Group| group(&device, name)).ok_or_else(|| unknown_query(name))
}

type Group = fn(&Handle<Device>, cl_device_info) -> Option<Answer>;

fn identity(device: &Handle<Device>, name: cl_device_info) -> Option<Answer> {
    let limits = device.inner.limits();
    Some(match name {
        CL_DEVICE_TYPE => Answer::ulong(device.kind()),
        CL_DEVICE_PLATFORM => Answer::pointer(platform::handle()),
        CL_DEVICE_NAME => Answer::text(device.inner.name()),
        CL_DEVICE_VENDOR => Answer::text(limits.vendor.as_deref().unwrap_or(platform::NAME)),
        CL_DEVICE_VENDOR_ID => Answer::uint(limits.vendor_id),
        CL_DEVICE_UUID => Answer::array(&device.inner.uuid()),
        CL_DRIVER_UUID => Answer::array(&device.inner.driver_uuid()),
        // Only Windows has these.
        CL_DEVICE_LUID_VALID => Answer::flag(false),
        CL_DEVICE_LUID => Answer::array(&[0u8; CL_LUID_SIZE as usize]),
        CL_DEVICE_NODE_MASK => Answer::uint(0),
        CL_DEVICE_PROFILE => Answer::text(platform::PROFILE),
        CL_DEVICE_VERSION => platform::version_text(),
        CL_DEVICE_NUMERIC_VERSION => Answer::uint(platform::version()),
        CL_DRIVER_VERSION => Answer::text(platform::driver_version()),
        // The one answer that is right under every profile. Later versions are listed by the next query.
        CL_DEVICE_OPENCL_C_VERSION => Answer::text("OpenCL C 1.2 FerroCL"),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => Answer::names_and_versions(
            OPENCL_C_VERSIONS
                .into_iter()
                .filter(|&(major, _)| major != 2 || limits.has_opencl_c_2_0())
                .map(|(major, minor)| ("OpenCL C", make_version(major, minor, 0)))
                .filter(|&(_, version)| version <= platform::version()),
        ),
        CL_DEVICE_OPENCL_C_FEATURES => {
            Answer::names_and_versions(limits.features.iter().map(|name| (name.as_str(), make_version(3, 0, 0))))
        }
        CL_DEVICE_EXTENSIONS => platform::extension_names(),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => platform::extension_versions(),
        // The form is prescribed, and the date is none: no result has been submitted to Khronos.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Answer::text("v0000-01-01-00"),
        CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => Answer::flag(true),
        _ => return None,
    })
}

fn partitioning(device: &Handle<Device>, name: cl_device_info) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES if !device.can_be_partitioned() => Answer::uint(0),
        CL_DEVICE_MAX_COMPUTE_UNITS | CL_DEVICE_PARTITION_MAX_SUB_DEVICES => {
            Answer::uint(device.inner.compute_units() as cl_uint)
        }
        CL_DEVICE_PARTITION_PROPERTIES => Answer::array(device.partition_types()),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN => Answer::ulong(device.affinity_domains()),
        CL_DEVICE_PARTITION_TYPE => Answer::array(if device.scheme.is_empty() { &[0] } else { &device.scheme }),
        CL_DEVICE_PARENT_DEVICE => Answer::handle(device.parent.as_ref()),
        CL_DEVICE_REFERENCE_COUNT => Answer::uint(if device.parent.is_some() { device.reference_count() } else { 1 }),
        _ => return None,
    })
}

fn execution(device: &Handle<Device>, name: cl_device_info) -> Option<Answer> {
    let limits = device.inner.limits();
    Some(match name {
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => Answer::uint(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Answer::array(&limits.max_work_item_sizes),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => Answer::size(limits.max_work_group_size),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Answer::size(limits.preferred_work_group_size_multiple),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => Answer::uint(device.inner.clock_megahertz().unwrap_or(0)),
        CL_DEVICE_MAX_PARAMETER_SIZE => Answer::size(limits.max_parameter_size.unwrap_or(PARAMETER_SIZE)),
        CL_DEVICE_EXECUTION_CAPABILITIES if !limits.native_kernels => Answer::ulong(CL_EXEC_KERNEL),
        CL_DEVICE_EXECUTION_CAPABILITIES => Answer::ulong(CL_EXEC_KERNEL | CL_EXEC_NATIVE_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => Answer::ulong(queue::supported_properties(limits)),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => Answer::size(1),
        CL_DEVICE_PRINTF_BUFFER_SIZE => Answer::size(PRINTF_BUFFER_SIZE),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => Answer::flag(true),
        _ => return None,
    })
}

fn memory(device: &Handle<Device>, name: cl_device_info) -> Option<Answer> {
    let limits = device.inner.limits();
    let bytes = |size: usize| Answer::ulong(size as cl_ulong);
    Some(match name {
        CL_DEVICE_GLOBAL_MEM_SIZE => bytes(device.inner.global_memory_size()),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => bytes(device.inner.max_allocation_size()),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => bytes(
            limits.max_constant_buffer_size.unwrap_or(CONSTANT_BUFFER_SIZE).min(device.inner.max_allocation_size()),
        ),
        CL_DEVICE_MAX_CONSTANT_ARGS => Answer::uint(limits.max_constant_args as cl_uint),
        CL_DEVICE_LOCAL_MEM_TYPE => Answer::uint(if limits.r#type == DeviceType::Cpu { CL_GLOBAL } else { CL_LOCAL }),
        CL_DEVICE_LOCAL_MEM_SIZE => bytes(limits.local_mem_size),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => Answer::uint(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => Answer::uint(64),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => bytes(device.inner.cache_size().unwrap_or(0)),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => Answer::uint(limits.mem_base_addr_align as cl_uint),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => Answer::uint(MEMORY_ALIGNMENT as cl_uint),
        CL_DEVICE_ADDRESS_BITS => Answer::uint(usize::BITS),
        CL_DEVICE_ENDIAN_LITTLE => Answer::flag(true),
        CL_DEVICE_HOST_UNIFIED_MEMORY => Answer::flag(limits.host_unified_memory),
        CL_DEVICE_SVM_CAPABILITIES => Answer::ulong(svm::capabilities(limits)),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT => Answer::flag(false),
        // Zero means the natural alignment of each type.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT..=CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => Answer::uint(0),
        _ => return None,
    })
}

fn arithmetic(device: &Handle<Device>, name: cl_device_info) -> Option<Answer> {
    let lacks = |extension| !device.inner.limits().has_extension(extension);
    let fused = if device.inner.has_fma() { CL_FP_FMA } else { 0 };
    // Programs make a type's name of this, and no type has more than 16 components.
    let native_width = |bytes: u32| match device.inner.limits().r#type {
        DeviceType::Cpu => Answer::uint((device.inner.vector_register_bytes() / bytes).min(16)),
        _ => Answer::uint(1),
    };
    Some(match name {
        CL_DEVICE_HALF_FP_CONFIG if lacks("cl_khr_fp16") => Answer::ulong(0),
        CL_DEVICE_DOUBLE_FP_CONFIG if lacks("cl_khr_fp64") => Answer::ulong(0),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF if lacks("cl_khr_fp16") => {
            Answer::uint(0)
        }
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE if lacks("cl_khr_fp64") => {
            Answer::uint(0)
        }
        CL_DEVICE_HALF_FP_CONFIG => Answer::ulong(FLOATING_POINT | fused),
        CL_DEVICE_SINGLE_FP_CONFIG => Answer::ulong(FLOATING_POINT | fused | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
        // The specification requires it of every device with doubles, and `fma` is exact with or without the
        // instruction.
        CL_DEVICE_DOUBLE_FP_CONFIG => Answer::ulong(FLOATING_POINT | CL_FP_FMA | DIRECTED_ROUNDING),
        // Kernels are vectorised across work-items, so they are best written for scalars.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF => Answer::uint(1),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => native_width(1),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => native_width(2),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_INT | CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => native_width(4),
        CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => native_width(8),
        _ => return None,
    })
}

fn images(device: &Handle<Device>, name: cl_device_info) -> Option<Answer> {
    let limits = device.inner.limits();
    let or_zero = |limit| if limits.image_support { limit } else { 0 };
    let (size, count) = (|limit| Answer::size(or_zero(limit)), |limit| Answer::uint(or_zero(limit) as cl_uint));
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => Answer::flag(limits.image_support),
        CL_DEVICE_MAX_READ_IMAGE_ARGS => count(limits.max_read_image_args),
        CL_DEVICE_MAX_WRITE_IMAGE_ARGS => count(limits.max_write_image_args),
        CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS => count(limits.max_read_write_image_args),
        CL_DEVICE_MAX_SAMPLERS => count(limits.max_samplers),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            count(limits.has_extension("cl_khr_image2d_from_buffer").into())
        }
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => size(limits.image2d_max_size),
        CL_DEVICE_IMAGE3D_MAX_WIDTH..=CL_DEVICE_IMAGE3D_MAX_DEPTH => size(limits.image3d_max_size),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => size(limits.image_max_buffer_size),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => size(limits.image_max_array_size),
        _ => return None,
    })
}

/// What follows from the optional features of OpenCL C.
fn language_features(device: &Handle<Device>, name: cl_device_info) -> Option<Answer> {
    let limits = device.inner.limits();
    let has = |feature| limits.has_feature(feature);
    let bit = |feature, bit: cl_bitfield| if has(feature) { bit } else { 0 };
    let atomics = || {
        CL_DEVICE_ATOMIC_ORDER_RELAXED
            | bit("__opencl_c_atomic_order_acq_rel", CL_DEVICE_ATOMIC_ORDER_ACQ_REL)
            | bit("__opencl_c_atomic_order_seq_cst", CL_DEVICE_ATOMIC_ORDER_SEQ_CST)
            | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
            | bit("__opencl_c_atomic_scope_device", CL_DEVICE_ATOMIC_SCOPE_DEVICE)
            | bit("__opencl_c_atomic_scope_all_devices", CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES)
    };
    let mut sub_group_sizes = limits.sub_group_sizes().iter().map(|&size| usize::from(size));
    Some(match name {
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => Answer::ulong(atomics()),
        // The scope of one work-item is only for fences on images.
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => Answer::ulong(
            atomics()
                | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
                | bit("__opencl_c_read_write_images", CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM),
        ),
        CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => Answer::flag(has("__opencl_c_generic_address_space")),
        CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => {
            Answer::flag(has("__opencl_c_work_group_collective_functions"))
        }
        CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => Answer::flag(limits.non_uniform_work_groups),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            let size = GLOBAL_VARIABLE_SIZE.min(device.inner.max_allocation_size() / 2);
            Answer::size(if has("__opencl_c_program_scope_global_variables") { size } else { 0 })
        }
        CL_DEVICE_MAX_NUM_SUB_GROUPS => Answer::uint(
            sub_group_sizes.next().map_or(0, |smallest| limits.max_work_group_size.div_ceil(smallest)) as cl_uint,
        ),
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => Answer::flag(limits.has_extension("cl_khr_subgroups")),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL if limits.has_extension("cl_intel_required_subgroup_size") => {
            Answer::array(&Vec::from_iter(sub_group_sizes))
        }
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT..=CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT
            if limits.has_extension("cl_ext_float_atomics") =>
        {
            let bits = [32, 64, 16][(name - CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT) as usize];
            let is_there = limits.has_feature(&format!("__opencl_c_ext_fp{bits}_global_atomic_add"));
            Answer::ulong(if is_there { ALL_FP_ATOMIC_CAPABILITIES } else { 0 })
        }
        CL_DEVICE_KERNEL_CLOCK_CAPABILITIES_KHR if limits.has_extension("cl_khr_kernel_clock") => Answer::ulong(
            CL_DEVICE_KERNEL_CLOCK_SCOPE_DEVICE_KHR
                | CL_DEVICE_KERNEL_CLOCK_SCOPE_WORK_GROUP_KHR
                | bit("__opencl_c_kernel_clock_scope_sub_group", CL_DEVICE_KERNEL_CLOCK_SCOPE_SUB_GROUP_KHR),
        ),
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => Answer::ulong(
            bit("__opencl_c_integer_dot_product_input_4x8bit", CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT)
                | bit(
                    "__opencl_c_integer_dot_product_input_4x8bit_packed",
                    CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED,
                ),
        ),
        // None of the six kinds is faster than the multiplications and additions that a kernel could write itself.
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
            ..=CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => Answer::array(&[CL_FALSE; 6]),
        _ => return None,
    })
}

/// Each is empty, in the type that the query has.
fn absent_features(_: &Handle<Device>, name: cl_device_info) -> Option<Answer> {
    Some(match name {
        CL_DEVICE_BUILT_IN_KERNELS => Answer::text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => Answer::empty(),
        _ => return None,
    })
}
