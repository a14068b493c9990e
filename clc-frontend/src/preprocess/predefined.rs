//! The macros that OpenCL C predefines. Each is looked up when its name is first seen, so the rest cost nothing.

use ferrocl_builtins::Version;
use ferrocl_ir::enqueue::Failure;

use super::Input;
use crate::dialect;
use crate::warning::Warning;

/// A name whose replacement is computed.
#[derive(Clone, Copy)]
pub(super) enum Operator {
    Line,
    File,
    /// The same without its folders.
    FileName,
    Counter,
    Pragma,
    Defined,
    HasInclude,
    /// A question about the compiler, which takes a name.
    Has(fn(&str) -> u32),
}

pub(super) fn operator(name: &str) -> Option<Operator> {
    Some(match name {
        "__LINE__" => Operator::Line,
        "__FILE__" => Operator::File,
        "__FILE_NAME__" => Operator::FileName,
        "__COUNTER__" => Operator::Counter,
        "_Pragma" => Operator::Pragma,
        "defined" => Operator::Defined,
        "__has_include" => Operator::HasInclude,
        "__has_builtin" => Operator::Has(|name| dialect::has_builtin(name).into()),
        "__has_attribute" => Operator::Has(|name| dialect::has_attribute(name).into()),
        "__has_c_attribute" => Operator::Has(dialect::c_attribute_version),
        "__has_declspec_attribute" => Operator::Has(|_| 0),
        "__has_feature" => Operator::Has(|name| dialect::has_feature(name).into()),
        "__has_extension" => Operator::Has(|name| dialect::has_extension(name).into()),
        "__has_warning" => Operator::Has(|option| has_warning(option).into()),
        _ => return None,
    })
}

fn has_warning(quoted_option: &str) -> bool {
    quoted_option.trim_matches('"').strip_prefix("-W").is_some_and(|name| !Warning::named(name).is_empty())
}

/// What follows the name in the macro's `#define`.
pub(super) fn definition(name: &str, input: &Input) -> Option<String> {
    if let "kernel_exec" | "__kernel_exec" = name {
        return Some("(X, T) __kernel __attribute__((work_group_size_hint(X, 1, 1), vec_type_hint(T)))".into());
    }
    if name == "ATOMIC_VAR_INIT" && input.options.version >= Version::V2_0 {
        return Some("(X) (X)".into());
    }
    let body = if let Some(name) = name.strip_prefix("M_") {
        math_constant(name)?
    } else if let Some(value) = name.strip_prefix("CLK_").and_then(enumerator) {
        value.to_string()
    } else if let "__OPENCL_C_VERSION__" = name {
        (input.options.version as u32).to_string()
    } else if let "__OPENCL_VERSION__" = name {
        (input.device.version as u32).to_string()
    } else if let "__FINITE_MATH_ONLY__" = name {
        u8::from(input.options.finite_math_only).to_string()
    } else if is_set(name, input) {
        "1".into()
    } else if input.options.version >= Version::V2_0
        && let Some(body) = since_version_2(name, input)
    {
        body.into()
    } else if input.options.version >= Version::V2_0
        && let Some(value) = of_device_enqueue(name).filter(|_| input.device.has("__opencl_c_device_enqueue"))
    {
        format!("({value})")
    } else {
        fixed(name).or_else(|| of_the_compiler(name.strip_prefix("__")?))?.into()
    };
    Some(format!(" {body}"))
}

/// Whether `name` is a macro that says that something is supported or switched on.
fn is_set(name: &str, Input { options, device, .. }: &Input) -> bool {
    match name {
        "__FAST_RELAXED_MATH__" => options.fast_relaxed_math,
        "__IMAGE_SUPPORT__" => device.features.contains(&"__opencl_c_images"),
        // Their extensions define these in every version.
        _ if name.starts_with("__opencl_c_integer_dot_product") || name.starts_with("__opencl_c_kernel_clock") => {
            device.features.contains(&name)
        }
        _ if name.starts_with("__opencl_c_") => options.version >= Version::V2_0 && device.features.contains(&name),
        _ => device.extensions.contains(&name),
    }
}

fn math_constant(name: &str) -> Option<String> {
    let (name, suffix) = match name.rsplit_once('_') {
        Some((name, "F")) => (name, "f"),
        Some((name, "H")) => (name, "h"),
        _ => (name, ""),
    };
    let digits = match name {
        "E" => "2.718281828459045235360287",
        "LOG2E" => "1.442695040888963407359925",
        "LOG10E" => "0.434294481903251827651129",
        "LN2" => "0.693147180559945309417232",
        "LN10" => "2.302585092994045684017991",
        "PI" => "3.141592653589793238462643",
        "PI_2" => "1.570796326794896619231322",
        "PI_4" => "0.785398163397448309615661",
        "1_PI" => "0.318309886183790671537768",
        "2_PI" => "0.636619772367581343075535",
        "2_SQRTPI" => "1.128379167095512573896159",
        "SQRT2" => "1.414213562373095048801689",
        "SQRT1_2" => "0.707106781186547524400844",
        _ => return None,
    };
    Some(format!("{digits}{suffix}"))
}

/// The value of `CLK_<name>`. Those of samplers are SPIR's, and those of image formats are the host API's.
fn enumerator(name: &str) -> Option<usize> {
    const CHANNEL_ORDERS: &[&str] = &[
        "R",
        "A",
        "RG",
        "RA",
        "RGB",
        "RGBA",
        "BGRA",
        "ARGB",
        "INTENSITY",
        "LUMINANCE",
        "Rx",
        "RGx",
        "RGBx",
        "DEPTH",
        "DEPTH_STENCIL",
        "sRGB",
        "sRGBx",
        "sRGBA",
        "sBGRA",
        "ABGR",
    ];
    const CHANNEL_TYPES: &[&str] = &[
        "SNORM_INT8",
        "SNORM_INT16",
        "UNORM_INT8",
        "UNORM_INT16",
        "UNORM_SHORT_565",
        "UNORM_SHORT_555",
        "UNORM_INT_101010",
        "SIGNED_INT8",
        "SIGNED_INT16",
        "SIGNED_INT32",
        "UNSIGNED_INT8",
        "UNSIGNED_INT16",
        "UNSIGNED_INT32",
        "HALF_FLOAT",
        "FLOAT",
        "UNORM_INT24",
        "UNORM_INT_101010_2",
    ];
    let numbered = |names: &[&str], first: usize| Some(first + names.iter().position(|known| *known == name)?);
    Some(match name {
        "LOCAL_MEM_FENCE" => 1,
        "GLOBAL_MEM_FENCE" => 2,
        "IMAGE_MEM_FENCE" => 4,
        "NORMALIZED_COORDS_FALSE" | "ADDRESS_NONE" => 0,
        "NORMALIZED_COORDS_TRUE" => 1,
        "ADDRESS_CLAMP_TO_EDGE" => 2,
        "ADDRESS_CLAMP" => 4,
        "ADDRESS_REPEAT" => 6,
        "ADDRESS_MIRRORED_REPEAT" => 8,
        "FILTER_NEAREST" => 0x10,
        "FILTER_LINEAR" => 0x20,
        _ => numbered(CHANNEL_ORDERS, 0x10b0).or_else(|| numbered(CHANNEL_TYPES, 0x10d0))?,
    })
}

/// Programs in earlier versions are free to use these names.
fn since_version_2(name: &str, input: &Input) -> Option<&'static str> {
    let has = |feature| input.device.has(feature);
    Some(match name {
        "memory_order_relaxed" | "memory_scope_work_item" | "ATOMIC_FLAG_INIT" => "0",
        "memory_scope_work_group" => "1",
        "memory_order_acquire" | "memory_scope_device" => "2",
        "memory_order_release" => "3",
        "memory_scope_all_svm_devices" | "memory_scope_all_devices" if has("__opencl_c_atomic_scope_all_devices") => {
            "3"
        }
        "memory_order_acq_rel" => "4",
        "memory_scope_sub_group" if has("__opencl_c_subgroups") => "4",
        "memory_order_seq_cst" if has("__opencl_c_atomic_order_seq_cst") => "5",
        "generic" => "__generic",
        "CLK_NULL_RESERVE_ID" => "((reserve_id_t)0)",
        "CLK_NULL_QUEUE" => "((queue_t)0)",
        "CLK_NULL_EVENT" => "((clk_event_t)0)",
        _ => return None,
    })
}

fn of_device_enqueue(name: &str) -> Option<i32> {
    Some(match name {
        "CLK_SUCCESS" | "CLK_ENQUEUE_FLAGS_NO_WAIT" | "CL_COMPLETE" => 0,
        "CLK_ENQUEUE_FLAGS_WAIT_KERNEL" | "CLK_PROFILING_COMMAND_EXEC_TIME" | "CL_RUNNING" => 1,
        "CLK_ENQUEUE_FLAGS_WAIT_WORK_GROUP" | "CL_SUBMITTED" => 2,
        "CL_QUEUED" => 3,
        "CLK_OUT_OF_RESOURCES" => Failure::OutOfResources as i32,
        "CLK_INVALID_ARG_SIZE" => Failure::InvalidArgSize as i32,
        "CLK_INVALID_EVENT_WAIT_LIST" => Failure::InvalidEventWaitList as i32,
        "CLK_EVENT_ALLOCATION_FAILURE" => Failure::EventAllocation as i32,
        "CLK_ENQUEUE_FAILURE" => Failure::Unspecified as i32,
        "CLK_INVALID_QUEUE" => Failure::InvalidQueue as i32,
        "CLK_INVALID_NDRANGE" => Failure::InvalidRange as i32,
        "CLK_DEVICE_QUEUE_FULL" => Failure::QueueFull as i32,
        _ => return None,
    })
}

/// The macros that GNU C and clang have for headers to build on, without their first two underscores.
fn of_the_compiler(name: &str) -> Option<&'static str> {
    Some(match name {
        "ATOMIC_RELAXED" => "0",
        "ATOMIC_CONSUME" => "1",
        "ATOMIC_ACQUIRE" => "2",
        "ATOMIC_RELEASE" => "3",
        "ATOMIC_ACQ_REL" => "4",
        "ATOMIC_SEQ_CST" => "5",
        "INT8_TYPE__" => "signed char",
        "INT16_TYPE__" => "short",
        "INT32_TYPE__" => "int",
        "INT64_TYPE__" | "INTPTR_TYPE__" | "PTRDIFF_TYPE__" => "long",
        "UINT8_TYPE__" => "unsigned char",
        "UINT16_TYPE__" => "unsigned short",
        "UINT32_TYPE__" => "unsigned int",
        "UINT64_TYPE__" | "UINTPTR_TYPE__" | "SIZE_TYPE__" => "unsigned long",
        "INT8_MAX__" => fixed("SCHAR_MAX")?,
        "INT16_MAX__" => fixed("SHRT_MAX")?,
        "INT32_MAX__" => fixed("INT_MAX")?,
        "INT64_MAX__" | "INTPTR_MAX__" | "PTRDIFF_MAX__" => fixed("LONG_MAX")?,
        "UINT8_MAX__" => fixed("UCHAR_MAX")?,
        "UINT16_MAX__" => fixed("USHRT_MAX")?,
        "UINT32_MAX__" => fixed("UINT_MAX")?,
        "UINT64_MAX__" | "UINTPTR_MAX__" | "SIZE_MAX__" => fixed("ULONG_MAX")?,
        "CHAR_BIT__" | "SCHAR_MAX__" | "SHRT_MAX__" | "INT_MAX__" | "LONG_MAX__" => fixed(name.strip_suffix("__")?)?,
        _ if name.starts_with("FLT_") || name.starts_with("DBL_") => fixed(name.strip_suffix("__")?)?,
        _ => return None,
    })
}

fn fixed(name: &str) -> Option<&'static str> {
    Some(match name {
        "CL_VERSION_1_0" => "100",
        "CL_VERSION_1_1" => "110",
        "CL_VERSION_1_2" => "120",
        "CL_VERSION_2_0" => "200",
        "CL_VERSION_3_0" => "300",
        "CL_VERSION_3_1" => "310",
        "__FERROCL__" | "__ENDIAN_LITTLE__" | "__STDC__" => "1",
        "__STDC_VERSION__" => "199901L",
        // Builds are reproducible, and C99 allows any valid date where the real one is not available.
        "__DATE__" => "\"Jan  1 1970\"",
        "__TIME__" => "\"00:00:00\"",
        "NULL" => "((void*)0)",
        // In clang these qualify a pointer, for the sake of warnings alone.
        "_Nonnull" | "_Nullable" | "_Null_unspecified" => "",

        // Headers that are shared with the host compare these, and two undefined names would be equal.
        "__BYTE_ORDER__" | "__ORDER_LITTLE_ENDIAN__" => "1234",
        "__ORDER_BIG_ENDIAN__" => "4321",
        "__ORDER_PDP_ENDIAN__" => "3412",
        "__SIZEOF_SHORT__" => "2",
        "__SIZEOF_INT__" | "__SIZEOF_FLOAT__" => "4",
        "__SIZEOF_LONG__" | "__SIZEOF_LONG_LONG__" | "__SIZEOF_DOUBLE__" => "8",
        "__SIZEOF_POINTER__" | "__SIZEOF_PTRDIFF_T__" | "__SIZEOF_SIZE_T__" => "8",

        "CHAR_BIT" => "8",
        "CHAR_MAX" | "SCHAR_MAX" => "127",
        "CHAR_MIN" | "SCHAR_MIN" => "(-127 - 1)",
        "UCHAR_MAX" => "255",
        "SHRT_MAX" => "32767",
        "SHRT_MIN" => "(-32767 - 1)",
        "USHRT_MAX" => "65535",
        "INT_MAX" | "FP_ILOGBNAN" => "2147483647",
        "INT_MIN" | "FP_ILOGB0" => "(-2147483647 - 1)",
        "UINT_MAX" => "0xffffffffU",
        "LONG_MAX" => "0x7fffffffffffffffL",
        "LONG_MIN" => "(-0x7fffffffffffffffL - 1)",
        "ULONG_MAX" => "0xffffffffffffffffUL",

        "INFINITY" | "HUGE_VALF" => "(1.0f / 0.0f)",
        "HUGE_VAL" => "(1.0 / 0.0)",
        // `0.0f / 0.0f` is negative on x86-64.
        "NAN" => "__builtin_nanf(\"\")",
        "HALF_RADIX" | "FLT_RADIX" | "DBL_RADIX" => "2",

        "HALF_DIG" => "3",
        "HALF_MANT_DIG" => "11",
        "HALF_MAX_10_EXP" => "4",
        "HALF_MAX_EXP" => "16",
        "HALF_MIN_10_EXP" => "(-4)",
        "HALF_MIN_EXP" => "(-13)",
        "HALF_MAX" => "0x1.ffcp15h",
        "HALF_MIN" => "0x1.0p-14h",
        "HALF_EPSILON" => "0x1.0p-10h",

        "FLT_DIG" => "6",
        "FLT_MANT_DIG" => "24",
        "FLT_MAX_10_EXP" => "38",
        "FLT_MAX_EXP" => "128",
        "FLT_MIN_10_EXP" => "(-37)",
        "FLT_MIN_EXP" => "(-125)",
        "FLT_MAX" | "MAXFLOAT" => "0x1.fffffep127f",
        "FLT_MIN" => "0x1.0p-126f",
        "FLT_EPSILON" => "0x1.0p-23f",

        "DBL_DIG" => "15",
        "DBL_MANT_DIG" => "53",
        "DBL_MAX_10_EXP" => "308",
        "DBL_MAX_EXP" => "1024",
        "DBL_MIN_10_EXP" => "(-307)",
        "DBL_MIN_EXP" => "(-1021)",
        "DBL_MAX" => "0x1.fffffffffffffp1023",
        "DBL_MIN" => "0x1.0p-1022",
        "DBL_EPSILON" => "0x1.0p-52",
        _ => return None,
    })
}
