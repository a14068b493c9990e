//! What a module may declare. The device reports these same lists.

use ferrocl_builtins::Device;
use spirv::Capability::{self, *};

/// The versions of SPIR-V, as major and minor numbers.
pub const VERSIONS: [(u8, u8); 7] = [(1, 0), (1, 1), (1, 2), (1, 3), (1, 4), (1, 5), (1, 6)];

pub const STANDARD_SET: &str = "OpenCL.std";
/// How the name of a set begins whose instructions can all be passed over.
pub const NON_SEMANTIC_SETS: &str = "NonSemantic.";
pub const DEBUG_SET: &str = "OpenCL.DebugInfo.100";

/// What a device has if it has any of these extensions and features of OpenCL, or if none is listed.
type Table<T> = &'static [(&'static [&'static str], &'static [T])];

const INSTRUCTION_SETS: Table<&str> = &[(&[], &[STANDARD_SET, DEBUG_SET])];

const EXTENSIONS: Table<&str> = &[
    (&["cl_ext_float_atomics"], &["SPV_EXT_shader_atomic_float_add", "SPV_EXT_shader_atomic_float_min_max"]),
    (&["cl_intel_spirv_subgroups"], &["SPV_INTEL_subgroups"]),
    (&["cl_khr_extended_bit_ops"], &["SPV_KHR_bit_instructions"]),
    (&["cl_khr_integer_dot_product"], &["SPV_KHR_integer_dot_product"]),
    (&["cl_khr_kernel_clock"], &["SPV_KHR_shader_clock"]),
    (&["cl_khr_spirv_linkonce_odr"], &["SPV_KHR_linkonce_odr"]),
    (&["cl_khr_spirv_no_integer_wrap_decoration"], &["SPV_KHR_no_integer_wrap_decoration"]),
    (&["cl_khr_subgroup_rotate"], &["SPV_KHR_subgroup_rotate"]),
    (&[], &["SPV_KHR_expect_assume", "SPV_KHR_non_semantic_info"]),
    // These only grant freedoms, or ask for less or more effort.
    (&[], &["SPV_INTEL_fp_fast_math_mode", "SPV_INTEL_memory_access_aliasing"]),
    (&[], &["SPV_EXT_optnone", "SPV_INTEL_optnone", "SPV_INTEL_unstructured_loop_controls"]),
];

const CAPABILITIES: Table<Capability> = &[
    (
        &[],
        &[Addresses, Float16Buffer, Int8, Int16, Int64, Kernel, Linkage, Vector16, ExpectAssumeKHR, UniformDecoration],
    ),
    (&[], &[FPFastMathModeINTEL, MemoryAccessAliasingINTEL, OptNoneEXT, UnstructuredLoopControlsINTEL]),
    (&["cl_khr_fp16"], &[Float16]),
    (&["cl_khr_fp64"], &[Float64]),
    (&["cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"], &[Int64Atomics]),
    (&["__opencl_c_ext_fp32_global_atomic_add"], &[AtomicFloat32AddEXT, AtomicFloat32MinMaxEXT]),
    (&["__opencl_c_ext_fp64_global_atomic_add"], &[AtomicFloat64AddEXT, AtomicFloat64MinMaxEXT]),
    (&["__opencl_c_images"], &[ImageBasic, LiteralSampler, Sampled1D, Image1D, SampledBuffer, ImageBuffer]),
    (&["__opencl_c_read_write_images"], &[ImageReadWrite]),
    (&["__opencl_c_generic_address_space"], &[GenericPointer]),
    (&["__opencl_c_pipes"], &[Pipes]),
    (&["__opencl_c_device_enqueue"], &[DeviceEnqueue]),
    (&["__opencl_c_subgroups", "__opencl_c_work_group_collective_functions"], &[Groups]),
    (&["__opencl_c_subgroups"], &[SubgroupDispatch, GroupNonUniform]),
    (&["cl_khr_subgroup_non_uniform_vote"], &[GroupNonUniformVote]),
    (&["cl_khr_subgroup_ballot"], &[GroupNonUniformBallot]),
    (&["cl_khr_subgroup_non_uniform_arithmetic"], &[GroupNonUniformArithmetic]),
    (&["cl_khr_subgroup_clustered_reduce"], &[GroupNonUniformClustered]),
    (&["cl_khr_subgroup_shuffle"], &[GroupNonUniformShuffle]),
    (&["cl_khr_subgroup_shuffle_relative"], &[GroupNonUniformShuffleRelative]),
    (&["cl_khr_subgroup_rotate"], &[GroupNonUniformRotateKHR]),
    (&["cl_intel_spirv_subgroups"], &[SubgroupShuffleINTEL, SubgroupBufferBlockIOINTEL, SubgroupImageBlockIOINTEL]),
    (&["cl_khr_extended_bit_ops"], &[BitInstructions]),
    (&["cl_khr_kernel_clock"], &[ShaderClockKHR]),
    (&["cl_khr_integer_dot_product"], &[DotProduct, DotProductInput4x8Bit, DotProductInput4x8BitPacked]),
];

/// All that one device takes.
#[derive(Clone, Debug, Default)]
pub struct Environment {
    pub instruction_sets: Vec<&'static str>,
    pub extensions: Vec<&'static str>,
    pub capabilities: Vec<u32>,
}

impl Environment {
    pub fn of(device: &Device) -> Self {
        Self {
            instruction_sets: offered(INSTRUCTION_SETS, device).collect(),
            extensions: offered(EXTENSIONS, device).collect(),
            capabilities: offered(CAPABILITIES, device).map(|capability| capability as u32).collect(),
        }
    }
}

fn offered<T: Copy>(table: Table<T>, device: &Device) -> impl Iterator<Item = T> {
    let rows = table.iter().filter(|(needs, _)| needs.is_empty() || needs.iter().any(|name| device.has(name)));
    rows.flat_map(|(_, items)| items.iter().copied())
}
