//! What the front end has of the dialect of GNU C and clang, by name. The checker and the `__has_` operators both ask
//! here, so that they agree.

use ferrocl_builtins::types::Scalar;

/// The built-ins that are forms of the language and not functions, without their `__builtin_`.
#[rustfmt::skip]
const FORMS: &[&str] = &[
    "abort", "addressof", "align_down", "align_up", "assume", "assume_aligned", "astype", "bit_cast", "choose_expr",
    "constant_p", "convertvector", "debugtrap", "expect", "expect_with_probability", "huge_val", "huge_valf",
    "huge_valf16", "inf", "inff", "inff16", "is_aligned", "nan", "nanf", "nanf16", "nontemporal_load",
    "nontemporal_store", "offsetof", "prefetch", "shufflevector", "trap", "types_compatible_p", "unpredictable",
    "unreachable", "vectorelements",
];

/// The functions that C's library and OpenCL C have under one name.
#[rustfmt::skip]
const MATH: &[&str] = &[
    "acos", "acosh", "asin", "asinh", "atan", "atan2", "atanh", "cbrt", "ceil", "copysign", "cos", "cosh", "erf", "erfc",
    "exp", "exp10", "exp2", "expm1", "fabs", "fdim", "floor", "fma", "fmax", "fmin", "fmod", "frexp", "hypot", "ilogb",
    "ldexp", "lgamma", "log", "log10", "log1p", "log2", "logb", "modf", "nextafter", "pow", "remainder", "remquo", "rint",
    "round", "signbit", "sin", "sinh", "sqrt", "tan", "tanh", "tgamma", "trunc",
];

/// The functions that are one for all types, with `__builtin_` as without.
#[rustfmt::skip]
const GENERIC: &[&str] = &[
    "isfinite", "isgreater", "isgreaterequal", "isinf", "isless", "islessequal", "islessgreater", "isnan", "isnormal",
    "isunordered", "printf", "signbit",
];

/// The attributes that are obeyed, and those that grant a freedom which need not be used.
#[rustfmt::skip]
const ATTRIBUTES: &[&str] = &[
    "address_space", "aligned", "always_inline", "cold", "const", "convergent", "ext_vector_type", "fallthrough", "hot",
    "intel_reqd_sub_group_size", "may_alias", "noinline", "noreturn", "nothrow", "opencl_constant", "opencl_generic",
    "opencl_global", "opencl_local", "opencl_private", "opencl_unroll_hint", "overloadable", "packed", "pure",
    "reqd_work_group_size", "unused", "vec_type_hint", "vector_size", "weak", "work_group_size_hint",
];

const FEATURES: &[&str] = &["attribute_ext_vector_type", "attribute_overloadable", "enumerator_attributes"];

/// What is accepted beyond the version of C on which OpenCL C is based.
#[rustfmt::skip]
const EXTENSIONS: &[&str] = &[
    "c_alignas", "c_alignof", "c_attributes", "c_fixed_enum", "c_generic_selections", "c_static_assert",
    "cxx_binary_literals", "cxx_fixed_enum", "statement_attributes_with_gnu_syntax",
];

/// Another name for one of OpenCL C's functions.
pub struct Alias {
    pub function: &'static str,
    /// The type of its floating-point operands, if the name gives one.
    pub operands: Option<Scalar>,
    /// The type of its result, if that differs from the function's.
    pub result: Option<Scalar>,
}

impl Alias {
    pub fn named(name: &str) -> Option<Self> {
        const PRECISIONS: [(&str, Scalar); 3] = [("", Scalar::Double), ("f", Scalar::Float), ("f16", Scalar::Half)];
        let name = name.strip_prefix("__builtin_")?;
        let plain = |function| Self { function, operands: None, result: None };
        if let Some(name) = name.strip_prefix("elementwise_") {
            let of_integers = || listed(&["add_sat", "popcount", "sub_sat"], name).map(plain);
            return Self::of_math(name).filter(|alias| alias.result.is_none()).or_else(of_integers);
        }
        let with_precision =
            |(suffix, ty)| Some(Self { operands: Some(ty), ..Self::of_math(name.strip_suffix(suffix)?)? });
        listed(GENERIC, name).map(plain).or_else(|| PRECISIONS.into_iter().find_map(with_precision))
    }

    fn of_math(name: &str) -> Option<Self> {
        let (function, result) = match name {
            "nearbyint" | "roundeven" => ("rint", None),
            "scalbn" => ("ldexp", None),
            "powi" => ("pown", None),
            "lrint" => ("rint", Some(Scalar::Long)),
            "llrint" => ("rint", Some(Scalar::LongLong)),
            "lround" => ("round", Some(Scalar::Long)),
            "llround" => ("round", Some(Scalar::LongLong)),
            _ => (listed(MATH, name)?, None),
        };
        Some(Self { function, operands: None, result })
    }

    /// Whether the argument at this position is an exponent, and so stays an integer.
    pub fn is_exponent(&self, position: usize) -> bool {
        position == 1 && matches!(self.function, "ldexp" | "pown")
    }
}

fn listed(names: &[&'static str], name: &str) -> Option<&'static str> {
    names.iter().copied().find(|&known| known == name)
}

/// The name without its `__builtin_`, if it is that of a form.
pub fn form(name: &str) -> Option<&'static str> {
    listed(FORMS, name.strip_prefix("__builtin_")?)
}

/// Attributes and features may be written with two underscores on each side, which keeps macros off them.
pub fn without_underscores(name: &str) -> &str {
    name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(name)
}

/// Whether `[[scope::name]]` means the same as `__attribute__((name))`.
pub fn is_attribute_scope(scope: &str) -> bool {
    matches!(without_underscores(scope), "gnu" | "clang" | "_Clang")
}

pub fn has_builtin(name: &str) -> bool {
    form(name).is_some() || Alias::named(name).is_some() || ferrocl_builtins::is_compiler_function(name)
}

pub fn has_attribute(name: &str) -> bool {
    ATTRIBUTES.contains(&without_underscores(name))
}

/// What `__has_c_attribute` gives: for an attribute of the standard, the date of C23.
pub fn c_attribute_version(name: &str) -> u32 {
    match name.split_once("::") {
        Some((scope, name)) => (is_attribute_scope(scope.trim()) && has_attribute(name.trim())).into(),
        None if matches!(without_underscores(name), "fallthrough" | "maybe_unused" | "noreturn") => 202311,
        None => 0,
    }
}

pub fn has_feature(name: &str) -> bool {
    FEATURES.contains(&without_underscores(name))
}

pub fn has_extension(name: &str) -> bool {
    has_feature(name) || EXTENSIONS.contains(&without_underscores(name))
}
