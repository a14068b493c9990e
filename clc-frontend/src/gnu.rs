//! GNU C's built-ins that are forms of the language, and not functions.

pub const EXTENSION_BUILTINS: [&str; 13] = [
    "__builtin_assume",
    "__builtin_choose_expr",
    "__builtin_constant_p",
    "__builtin_expect",
    "__builtin_huge_val",
    "__builtin_huge_valf",
    "__builtin_inf",
    "__builtin_inff",
    "__builtin_nan",
    "__builtin_nanf",
    "__builtin_offsetof",
    "__builtin_types_compatible_p",
    "__builtin_unreachable",
];
