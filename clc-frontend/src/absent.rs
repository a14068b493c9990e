//! Why a name of OpenCL C is unknown to a build, for the error that says so.

use ferrocl_builtins::types::{Handle, Scalar, Type};

/// What a program would need in order to use a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Absent {
    LaterVersion,
    DeviceEnqueue,
}

/// Programs in earlier versions are free to use these names.
pub const TYPES_SINCE_2_0: [(&str, Type); 14] = [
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
];
#[rustfmt::skip]
const OF_DEVICE_ENQUEUE: [&str; 20] = [
    "queue_t", "clk_event_t", "ndrange_t", "kernel_enqueue_flags_t", "clk_profiling_info", "CLK_NULL_QUEUE",
    "CLK_NULL_EVENT", "enqueue_kernel", "enqueue_marker", "get_default_queue", "ndrange_1D", "ndrange_2D", "ndrange_3D",
    "get_kernel_work_group_size", "retain_event", "release_event", "create_user_event", "is_valid_event",
    "set_user_event_status", "capture_event_profiling_info",
];

impl Absent {
    pub fn of(name: &str) -> Option<Self> {
        Some(match name {
            "generic" | "ATOMIC_VAR_INIT" | "ATOMIC_FLAG_INIT" | "CLK_NULL_RESERVE_ID" => Self::LaterVersion,
            _ if name.starts_with("memory_order_") || name.starts_with("memory_scope_") => Self::LaterVersion,
            _ if TYPES_SINCE_2_0.iter().any(|&(known, _)| known == name) => Self::LaterVersion,
            _ if OF_DEVICE_ENQUEUE.contains(&name) => Self::DeviceEnqueue,
            _ => return None,
        })
    }

    /// What follows the quoted name in a message.
    pub fn remark(self) -> &'static str {
        match self {
            Self::LaterVersion => ", which needs -cl-std=CL2.0 or later",
            Self::DeviceEnqueue => ": the device does not have device-side enqueue",
        }
    }
}
