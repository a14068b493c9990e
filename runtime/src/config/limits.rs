//! The device's limits and optional features. What the driver reports and what it enforces both come from here.

use std::hash::Hash;

use ferrocl_clc::Version;
pub(crate) use ferrocl_ir::MAX_WORK_GROUP_SIZE;
use serde::{Deserialize, Deserializer, Serialize, de};

use crate::os::Allocation;

/// Rows of this many work-items fill the vector registers on every tier.
pub(crate) const FULL_ROW: usize = 64;
/// The most private memory that the work-items of one work-group can have between them.
pub(crate) const MAX_PRIVATE_MEMORY_PER_GROUP: usize = 1 << 30;
/// The alignment in bytes of buffers.
pub const MEMORY_ALIGNMENT: usize = Allocation::ALIGNMENT;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceType {
    Cpu,
    Gpu,
    Accelerator,
}

/// What a device can do with shared virtual memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SvmCapability {
    CoarseGrainBuffer,
    FineGrainBuffer,
    FineGrainSystem,
    Atomics,
}

impl SvmCapability {
    pub(crate) const ALL: [Self; 4] =
        [Self::CoarseGrainBuffer, Self::FineGrainBuffer, Self::FineGrainSystem, Self::Atomics];

    pub(crate) fn prerequisite(self) -> Option<Self> {
        match self {
            Self::CoarseGrainBuffer => None,
            Self::FineGrainBuffer => Some(Self::CoarseGrainBuffer),
            Self::FineGrainSystem | Self::Atomics => Some(Self::FineGrainBuffer),
        }
    }
}

/// All that a [`Profile`](super::Profile) decides. The fields are the keys of users' files, so none may be renamed.
///
/// Most are named after their query, and have its unit. A size of `None` is limited only by the machine.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub r#type: DeviceType,
    pub name: Option<String>,
    pub vendor: Option<String>,
    pub vendor_id: u32,

    pub max_work_group_size: usize,
    #[serde(deserialize_with = "three_sizes")]
    pub max_work_item_sizes: [usize; 3],
    pub preferred_work_group_size_multiple: usize,
    /// For a kernel that does not require another.
    pub sub_group_size: u16,
    /// A sub-group's lanes may pass values through `local` memory with no barrier.
    pub lockstep: bool,
    pub non_uniform_work_groups: bool,

    pub global_mem_size: Option<usize>,
    pub max_mem_alloc_size: Option<usize>,
    pub local_mem_size: usize,
    pub max_constant_buffer_size: Option<usize>,
    pub max_constant_args: usize,
    pub max_parameter_size: Option<usize>,
    /// In bits.
    pub mem_base_addr_align: usize,
    pub host_unified_memory: bool,
    pub svm_capabilities: Vec<SvmCapability>,
    pub buffer_device_address: bool,
    pub unified_shared_memory: bool,

    pub out_of_order_queues: bool,
    pub command_buffers: bool,
    pub native_kernels: bool,
    pub sub_devices: bool,

    pub image_support: bool,
    /// Along each axis, and for 1D images too.
    pub image2d_max_size: usize,
    pub image3d_max_size: usize,
    pub image_max_array_size: usize,
    pub image_max_buffer_size: usize,
    pub max_read_image_args: usize,
    pub max_write_image_args: usize,
    pub max_read_write_image_args: usize,
    pub max_samplers: usize,

    pub max_pipe_args: usize,
    pub pipe_max_packet_size: usize,
    pub queue_on_device_max_size: usize,
    pub max_on_device_events: usize,

    pub extensions: Vec<String>,
    pub features: Vec<String>,
}

/// An array by itself would drop a fourth size without a word.
fn three_sizes<'de, D: Deserializer<'de>>(deserializer: D) -> Result<[usize; 3], D::Error> {
    let sizes = Vec::deserialize(deserializer)?;
    sizes.try_into().map_err(|sizes: Vec<_>| de::Error::invalid_length(sizes.len(), &"3 sizes"))
}

impl Default for Limits {
    fn default() -> Self {
        let owned = |names: &[&str]| names.iter().map(|&name| name.into()).collect();
        Self {
            r#type: DeviceType::Cpu,
            name: None,
            vendor: None,
            // FerroCL has neither a PCI nor a Khronos vendor ID, and borrows no one else's.
            vendor_id: 0,
            max_work_group_size: MAX_WORK_GROUP_SIZE,
            max_work_item_sizes: [MAX_WORK_GROUP_SIZE; 3],
            preferred_work_group_size_multiple: FULL_ROW,
            sub_group_size: 16,
            lockstep: false,
            non_uniform_work_groups: true,
            global_mem_size: None,
            max_mem_alloc_size: None,
            local_mem_size: 256 << 10,
            max_constant_buffer_size: None,
            max_constant_args: 64,
            max_parameter_size: None,
            mem_base_addr_align: 8 * MEMORY_ALIGNMENT,
            host_unified_memory: true,
            svm_capabilities: SvmCapability::ALL.into(),
            buffer_device_address: true,
            unified_shared_memory: true,
            out_of_order_queues: true,
            command_buffers: true,
            native_kernels: true,
            sub_devices: true,
            image_support: true,
            image2d_max_size: 1 << 16,
            image3d_max_size: 1 << 12,
            image_max_array_size: 1 << 12,
            image_max_buffer_size: 1 << 28,
            max_read_image_args: 128,
            max_write_image_args: 128,
            max_read_write_image_args: 128,
            max_samplers: 128,
            max_pipe_args: 64,
            pipe_max_packet_size: 1 << 20,
            queue_on_device_max_size: 64 << 20,
            max_on_device_events: 1 << 20,
            extensions: owned(EXTENSIONS),
            features: owned(FEATURES),
        }
    }
}

impl Limits {
    /// What tells these limits from any others, unless they are the default. Clients key their caches of binaries and
    /// of tuning results on the device's name and versions, so those carry it.
    pub fn tag(&self) -> Option<String> {
        let mut hasher = crc32fast::Hasher::new();
        self.hash(&mut hasher);
        (*self != Self::default()).then(|| format!("{:08x}", hasher.finalize()))
    }

    /// Every extension and feature that a profile can have, and whether this one does.
    pub(crate) fn language_options(&self) -> impl Iterator<Item = (&'static str, bool)> {
        EXTENSIONS.iter().chain(FEATURES).map(|&name| (name, self.has(name)))
    }

    /// That of the device, and of the newest OpenCL C that it takes.
    pub fn version(&self) -> Version {
        if REQUIRED_BY_3_1.iter().all(|name| self.has(name)) { Version::V3_1 } else { Version::V3_0 }
    }

    /// Whether the device has all that OpenCL C 2.0 has, and 3.0 made optional.
    pub fn has_opencl_c_2_0(&self) -> bool {
        const ALWAYS: [&str; 5] = [
            "__opencl_c_atomic_order_seq_cst",
            "__opencl_c_atomic_scope_all_devices",
            "__opencl_c_device_enqueue",
            "__opencl_c_pipes",
            "__opencl_c_work_group_collective_functions",
        ];
        const OF_IMAGES: [&str; 3] =
            ["__opencl_c_3d_image_writes", "__opencl_c_read_write_images", "cl_khr_depth_images"];
        ALWAYS.iter().chain(OF_IMAGES.iter().filter(|_| self.image_support)).all(|name| self.has(name))
    }

    /// The sizes that a kernel may require, from the smallest. There are none without sub-groups.
    pub fn sub_group_sizes(&self) -> &'static [u16] {
        if self.has_feature("__opencl_c_subgroups") { &ferrocl_ir::Kernel::SUB_GROUP_SIZES } else { &[] }
    }

    pub(crate) fn has(&self, extension_or_feature: &str) -> bool {
        self.has_extension(extension_or_feature) || self.has_feature(extension_or_feature)
    }

    pub fn has_svm(&self, capability: SvmCapability) -> bool {
        self.svm_capabilities.contains(&capability)
    }

    pub fn has_extension(&self, name: &str) -> bool {
        self.extensions.iter().any(|listed| listed == name)
    }

    pub fn has_feature(&self, name: &str) -> bool {
        self.features.iter().any(|listed| listed == name)
    }
}

/// Those of the host API, and the profile's for kernels. A platform whose settings are invalid has no limits.
pub fn reported_extensions(limits: Option<&Limits>) -> impl Iterator<Item = &str> {
    let of_host =
        ["cl_khr_create_command_queue", "cl_khr_device_uuid", "cl_khr_icd", "cl_khr_suggested_local_work_size"];
    let optional = limits.into_iter().flat_map(|limits| {
        [
            (limits.buffer_device_address, "cl_ext_buffer_device_address"),
            (limits.unified_shared_memory, "cl_intel_unified_shared_memory"),
            (limits.command_buffers, "cl_khr_command_buffer"),
            (limits.command_buffers, "cl_khr_command_buffer_mutable_dispatch"),
        ]
    });
    let optional = optional.filter_map(|(is_present, name)| is_present.then_some(name));
    let of_kernels = limits.into_iter().flat_map(|limits| &limits.extensions);
    of_host.into_iter().chain(optional).chain(of_kernels.map(String::as_str))
}

/// The extensions that the device reports and the front end enables.
const EXTENSIONS: &[&str] = &[
    "cl_ext_float_atomics",
    "cl_intel_required_subgroup_size",
    "cl_intel_spirv_subgroups",
    "cl_intel_subgroups",
    "cl_intel_subgroups_char",
    "cl_intel_subgroups_long",
    "cl_intel_subgroups_short",
    "cl_khr_3d_image_writes",
    "cl_khr_byte_addressable_store",
    "cl_khr_depth_images",
    "cl_khr_expect_assume",
    "cl_khr_extended_bit_ops",
    "cl_khr_fp16",
    "cl_khr_fp64",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_il_program",
    "cl_khr_image2d_from_buffer",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_integer_dot_product",
    "cl_khr_kernel_clock",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_spirv_queries",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    "cl_khr_subgroups",
];

/// The optional features of OpenCL C 3.0 that the device reports and the front end enables.
const FEATURES: &[&str] = &[
    "__opencl_c_3d_image_writes",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_device_enqueue",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
    "__opencl_c_fp16",
    "__opencl_c_fp64",
    "__opencl_c_generic_address_space",
    "__opencl_c_images",
    "__opencl_c_int64",
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_kernel_clock_scope_device",
    "__opencl_c_kernel_clock_scope_sub_group",
    "__opencl_c_kernel_clock_scope_work_group",
    "__opencl_c_pipes",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_read_write_images",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

/// All that OpenCL 3.1 requires and a profile can leave out.
const REQUIRED_BY_3_1: &[&str] = &[
    "__opencl_c_subgroups",
    "cl_khr_extended_bit_ops",
    "cl_khr_il_program",
    "cl_khr_integer_dot_product",
    "cl_khr_spirv_queries",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_rotate",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
];
