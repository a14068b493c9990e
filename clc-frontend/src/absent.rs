//! Why a name of OpenCL C is unknown to a build, for the error that says so.

use ferrocl_builtins::types::{Handle, Scalar, Type};

/// Programs in earlier versions are free to use these names.
pub const TYPES_SINCE_2_0: [(&str, Type); 18] = [
    ("atomic_int", Type::INT),
    ("atomic_uint", Type::UINT),
    ("atomic_long", Type::LONG),
    ("atomic_ulong", Type::SIZE),
    ("atomic_float", Type::Scalar(Scalar::Float)),
    ("atomic_double", Type::Scalar(Scalar::Double)),
    ("atomic_flag", Type::INT),
    ("atomic_size_t", Type::SIZE),
    ("atomic_uintptr_t", Type::SIZE),
    ("atomic_intptr_t", Type::LONG),
    ("atomic_ptrdiff_t", Type::LONG),
    ("memory_order", Type::INT),
    ("memory_scope", Type::INT),
    ("reserve_id_t", Type::Handle(Handle::Reservation)),
    ("queue_t", Type::Handle(Handle::Queue)),
    ("clk_event_t", Type::Handle(Handle::DeviceEvent)),
    ("kernel_enqueue_flags_t", Type::INT),
    ("clk_profiling_info", Type::INT),
];

pub fn needs_later_version(name: &str) -> bool {
    matches!(name, "generic" | "ndrange_t" | "ATOMIC_VAR_INIT" | "ATOMIC_FLAG_INIT")
        || matches!(name, "CLK_NULL_RESERVE_ID" | "CLK_NULL_QUEUE" | "CLK_NULL_EVENT")
        || ["memory_order_", "memory_scope_", "CLK_ENQUEUE_"].iter().any(|start| name.starts_with(start))
        || TYPES_SINCE_2_0.iter().any(|&(known, _)| known == name)
}

/// What follows the quoted name in a message.
pub fn remark(name: &str) -> &'static str {
    if needs_later_version(name) { ", which needs -cl-std=CL2.0 or later" } else { "" }
}
