//! Profiles, which make the device stand in for one with lower limits and fewer features.
#![deny(missing_docs)]

use std::path::Path;

use crate::config::{Limits, SvmCapability};
use crate::error::{Result, ensure, error};

/// The type, limits and features that a device reports and enforces. The default is all that FerroCL can do.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Profile(pub(crate) Limits);

impl Profile {
    /// A typical GPU, with work-groups of 256 and 32 KiB of local memory.
    pub fn gpu() -> Self {
        Self::from_toml(include_str!("../../profiles/gpu.toml")).expect("the profile is valid")
    }

    /// The main limits of NVIDIA's H100, with work-groups of 1,024, 48 KiB of local memory and no `half`.
    pub fn h100() -> Self {
        let Self(mut limits) = Self::from_toml(include_str!("../../profiles/h100.toml")).expect("the profile is valid");
        // A file would have to list every other extension.
        limits.extensions.retain(|name| name != "cl_khr_fp16" && name != "cl_intel_subgroups");
        Self(without_orphans(limits))
    }

    /// The least that the specification allows, with no optional feature. Work-groups have one work-item.
    pub fn minimal() -> Self {
        Self::from_toml(include_str!("../../profiles/minimal.toml")).expect("the profile is valid")
    }

    /// Reads a profile whose keys are those of `docs/settings.md`. A key that is left out keeps its default.
    ///
    /// # Errors
    ///
    /// If the text is not TOML, a key is unknown, or a value is beyond what FerroCL can do. The error names the key.
    pub fn from_toml(text: &str) -> Result<Self> {
        let limits: Limits =
            toml::from_str(text).map_err(|cause| error!(InvalidValue, "{}", cause.to_string().trim_end()))?;
        Self::from_limits(limits)
    }

    pub(crate) fn from_limits(limits: Limits) -> Result<Self> {
        check_numbers(&limits)?;
        check_names(&limits)?;
        Ok(Self(without_orphans(limits)))
    }

    /// What `FERROCL_PROFILE` takes: the name of a built-in profile, or else a file's.
    pub(crate) fn named(name: &Path) -> Result<Self> {
        if let Some(profile) = built_in_profile(name) {
            return Ok(profile);
        }
        match std::fs::read(name) {
            Ok(bytes) => Self::from_toml(&String::from_utf8_lossy(&bytes)),
            Err(cause) => Err(error!(InvalidValue, "expected cpu, gpu, h100, minimal or a TOML file: {cause}")),
        }
    }
}

/// Any other name is that of a file.
pub fn built_in_profile(name: &Path) -> Option<Profile> {
    match name.to_str()?.trim() {
        "cpu" => Some(Profile::default()),
        "gpu" => Some(Profile::gpu()),
        "h100" => Some(Profile::h100()),
        "minimal" => Some(Profile::minimal()),
        _ => None,
    }
}

fn check_numbers(limits: &Limits) -> Result<()> {
    let most = Limits::default();
    macro_rules! at_most_the_default {
        ($($key:ident)*) => { [$((stringify!($key), Some(limits.$key), 1..=most.$key)),*] };
    }
    macro_rules! positive {
        ($($key:ident)*) => { [$((stringify!($key), limits.$key, 1..=isize::MAX as usize)),*] };
    }
    let capped = at_most_the_default! {
        max_work_group_size local_mem_size max_constant_args image2d_max_size image3d_max_size image_max_array_size
        image_max_buffer_size max_read_image_args max_write_image_args max_samplers
        max_pipe_args pipe_max_packet_size queue_on_device_max_size max_on_device_events
    };
    let unbounded = positive!(global_mem_size max_mem_alloc_size max_constant_buffer_size max_parameter_size);
    let sizes = limits.max_work_item_sizes.iter();
    let sizes = sizes.map(|&size| ("max_work_item_sizes", Some(size), 1..=most.max_work_group_size));
    let (multiple, alignment) = (limits.preferred_work_group_size_multiple, limits.mem_base_addr_align);
    let others = [
        ("preferred_work_group_size_multiple", Some(multiple), 1..=most.max_work_group_size),
        ("max_read_write_image_args", Some(limits.max_read_write_image_args), 0..=most.max_read_write_image_args),
        ("mem_base_addr_align", Some(alignment), most.mem_base_addr_align..=1 << 20),
    ];
    for (key, value, range) in capped.into_iter().chain(unbounded).chain(sizes).chain(others) {
        if let Some(value) = value.filter(|value| !range.contains(value)) {
            return Err(error!(InvalidValue, "`{key}` is {value}, not from {} to {}", range.start(), range.end()));
        }
    }
    ensure!(alignment.is_power_of_two(), InvalidValue, "`mem_base_addr_align` is {alignment}, not a power of two");
    let (size, sizes) = (limits.sub_group_size, ferrocl_ir::Kernel::SUB_GROUP_SIZES);
    ensure!(sizes.contains(&size), InvalidValue, "`sub_group_size` is {size}, not one of {sizes:?}");
    Ok(())
}

fn check_names(limits: &Limits) -> Result<()> {
    let most = Limits::default();
    let lists = [("extensions", &limits.extensions, most.extensions), ("features", &limits.features, most.features)];
    for (key, names, known) in lists {
        if let Some(name) = names.iter().find(|name| !known.contains(name)) {
            return Err(error!(InvalidValue, "`{key}` has {name:?}, which is not one of {}", known.join(", ")));
        }
    }
    for (key, text) in [("name", &limits.name), ("vendor", &limits.vendor)] {
        let is_printable = !text.as_ref().is_some_and(|text| text.contains(char::is_control));
        ensure!(is_printable, InvalidValue, "`{key}` has a control character");
    }
    Ok(())
}

/// Makes the profile agree with itself, by dropping whatever goes with something that it has dropped.
fn without_orphans(mut limits: Limits) -> Limits {
    // With that extension rows of 8 get sub-groups of 8, where code for lockstep counts on the device's one size.
    limits.extensions.retain(|name| !(limits.lockstep && name == "cl_intel_subgroups"));
    let all = Limits::default();
    let lacks = |name: &str| all.has(name) && !limits.has(name);
    let has_images = limits.image_support && !lacks("__opencl_c_images");
    let is_kept = |name: &&String| {
        // An extension and the feature of the same name are one thing, but that for sub-groups promises more.
        let stem = name.trim_start_matches("cl_khr_").trim_start_matches("__opencl_c_");
        let lacks_twin = lacks(&format!("cl_khr_{stem}")) || lacks(&format!("__opencl_c_{stem}"));
        let is_left_out = lacks(name) || lacks_twin && stem != "subgroups";
        let lacks_images = !has_images && stem.contains("image");
        let lacks_arguments = stem == "read_write_images" && limits.max_read_write_image_args == 0;
        let lacks_prerequisite = prerequisites(name).iter().any(|needed| lacks(needed));
        !(is_left_out || lacks_images || lacks_arguments || lacks_prerequisite)
    };
    let kept = |names: &[String]| names.iter().filter(is_kept).cloned().collect();
    (limits.extensions, limits.features) = (kept(&all.extensions), kept(&all.features));
    limits.image_support = has_images;
    if !limits.has_feature("__opencl_c_read_write_images") {
        limits.max_read_write_image_args = 0;
    }
    let is_founded = |&capability: &SvmCapability| {
        std::iter::successors(Some(capability), |each| each.prerequisite()).all(|each| limits.has_svm(each))
    };
    limits.svm_capabilities = SvmCapability::ALL.into_iter().filter(is_founded).collect();
    limits.unified_shared_memory &= limits.has_svm(SvmCapability::CoarseGrainBuffer);
    let most_items = limits.max_work_group_size;
    limits.max_work_item_sizes = limits.max_work_item_sizes.map(|size| size.min(most_items));
    limits.preferred_work_group_size_multiple = limits.preferred_work_group_size_multiple.min(most_items);
    limits
}

/// The first five are one thing, for `float`. The same for `double` needs them all.
const FLOAT_ATOMICS: [&str; 13] = [
    "cl_ext_float_atomics",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_min_max",
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_min_max",
    "__opencl_c_fp64",
    "cl_khr_fp64",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
];

/// The first three are one thing. The clock of a sub-group needs them all.
const KERNEL_CLOCK: [&str; 4] = [
    "cl_khr_kernel_clock",
    "__opencl_c_kernel_clock_scope_device",
    "__opencl_c_kernel_clock_scope_work_group",
    "__opencl_c_subgroups",
];

/// What an extension or a feature is of no use without.
fn prerequisites(name: &str) -> &'static [&'static str] {
    match name {
        "__opencl_c_atomic_order_seq_cst" => &["__opencl_c_atomic_order_acq_rel"],
        "__opencl_c_atomic_scope_all_devices" => &["__opencl_c_atomic_scope_device"],
        "cl_intel_spirv_subgroups" => &["cl_intel_subgroups", "__opencl_c_subgroups", "cl_khr_il_program"],
        _ if name.starts_with("cl_intel_subgroups_") => &["cl_intel_subgroups", "__opencl_c_subgroups"],
        "__opencl_c_pipes" => &["__opencl_c_generic_address_space"],
        "__opencl_c_device_enqueue" => {
            &["__opencl_c_generic_address_space", "__opencl_c_program_scope_global_variables"]
        }
        _ if name == "cl_ext_float_atomics" || name.starts_with("__opencl_c_ext_fp32") => &FLOAT_ATOMICS[..5],
        _ if name.starts_with("__opencl_c_ext_fp64") => &FLOAT_ATOMICS,
        "__opencl_c_kernel_clock_scope_sub_group" => &KERNEL_CLOCK,
        _ if name.contains("kernel_clock") => &KERNEL_CLOCK[..3],
        _ if name.contains("spirv") || name == "cl_khr_expect_assume" => &["cl_khr_il_program"],
        _ if name.contains("subgroup") => &["__opencl_c_subgroups"],
        _ if name.contains("integer_dot_product") => &[
            "cl_khr_integer_dot_product",
            "__opencl_c_integer_dot_product_input_4x8bit",
            "__opencl_c_integer_dot_product_input_4x8bit_packed",
        ],
        _ => &[],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_empty_profile_is_the_default() {
        assert_eq!(Profile::from_toml("").unwrap(), Profile::default());
    }

    #[test]
    fn a_file_reads_the_same_however_it_was_saved() {
        let (clean, file) = (include_str!("../../profiles/gpu.toml"), tempfile::NamedTempFile::new().unwrap());
        let saved = [b"\xef\xbb\xbf# caf\xe9\r\n", clean.trim_end().replace('\n', "\r\n").as_bytes()].concat();
        std::fs::write(&file, saved).unwrap();
        assert_eq!(Profile::named(file.path()).unwrap(), Profile::gpu());
    }

    #[test]
    fn an_error_names_the_key() {
        let cases = [
            ("type = 'gpu'\nlocal_memory = 1", "line 2"),
            ("local_memory = 1", "unknown field `local_memory`"),
            ("local_mem_size = '32K'", "local_mem_size = '32K'"),
            ("type = 'fpga'", "expected one of `cpu`, `gpu`, `accelerator`"),
            ("max_work_group_size = 8192", "`max_work_group_size` is 8192, not from 1 to 4096"),
            ("max_work_item_sizes = [4, 0, 4]", "`max_work_item_sizes` is 0"),
            ("max_work_item_sizes = [4, 4]", "max_work_item_sizes"),
            ("max_work_item_sizes = [4, 4, 4, 4]", "max_work_item_sizes"),
            ("sub_group_size = 12", "`sub_group_size` is 12, not one of [4, 8, 16, 32, 64]"),
            ("global_mem_size = 0", "`global_mem_size` is 0"),
            ("mem_base_addr_align = 3000", "not a power of two"),
            ("extensions = ['cl_khr_gl_sharing']", "`extensions` has \"cl_khr_gl_sharing\""),
            ("name = \"a\\u0000b\"", "`name` has a control character"),
        ];
        for (text, expected) in cases {
            let error = Profile::from_toml(text).expect_err(text).to_string();
            assert!(error.contains(expected), "{error}");
        }
    }

    #[test]
    fn dropping_a_name_drops_those_that_need_it() {
        let all = Limits::default();
        let names = || all.extensions.iter().chain(&all.features);
        for (dropped, family) in [
            ("__opencl_c_subgroups", "subgroup"),
            ("cl_khr_subgroups", "cl_khr_subgroups"),
            ("__opencl_c_atomic_order_acq_rel", "atomic_order"),
            ("__opencl_c_atomic_scope_device", "atomic_scope"),
            ("__opencl_c_integer_dot_product_input_4x8bit", "dot_product"),
            ("cl_khr_integer_dot_product", "dot_product"),
            ("cl_khr_kernel_clock", "kernel_clock"),
            ("__opencl_c_ext_fp64_local_atomic_add", "ext_fp64"),
        ] {
            let mut limits = all.clone();
            limits.extensions.retain(|name| name != dropped);
            limits.features.retain(|name| name != dropped);
            let limits = without_orphans(limits);
            let is_of_family = |name: &str| name.replace("sub_group", "subgroup").contains(family);
            assert!(names().all(|name| limits.has(name) != is_of_family(name)), "{dropped}: {limits:?}");
        }
    }

    #[test]
    fn what_goes_together_is_dropped_together() {
        let limits = |text| Profile::from_toml(text).unwrap().0;
        let doubles = limits("extensions = ['cl_khr_fp64']");
        assert!(doubles.has_feature("__opencl_c_fp64") && !doubles.has_feature("__opencl_c_fp16"));
        let few = limits("features = ['__opencl_c_int64']");
        assert!(!few.image_support && !few.has_extension("cl_khr_fp64"));
        let blind = limits("image_support = false");
        assert!(!blind.extensions.iter().chain(&blind.features).any(|name| name.contains("image")));
        assert!(!limits("max_read_write_image_args = 0").has_feature("__opencl_c_read_write_images"));
        assert_eq!(limits("max_work_group_size = 32").max_work_item_sizes, [32; 3]);
        assert_eq!(limits("svm_capabilities = ['fine_grain_buffer', 'atomics']").svm_capabilities, []);
        let coarse = limits("svm_capabilities = ['fine_grain_system', 'coarse_grain_buffer']");
        assert_eq!(coarse.svm_capabilities, [SvmCapability::CoarseGrainBuffer]);
    }
}
