//! Clocks. Every scope reads the one that times commands.

use ferrocl_ir::{self as ir, HostCall, Op, Value};

use super::signature::Pattern::Fixed;
use super::signature::{Signature, plain};
use super::{Call, Row, function};
use crate::types::{Scalar, Type};

const DEVICE: &str = "__opencl_c_kernel_clock_scope_device";
const WORK_GROUP: &str = "__opencl_c_kernel_clock_scope_work_group";
const SUB_GROUP: &str = "__opencl_c_kernel_clock_scope_sub_group";

const WHOLE: &[Signature] = &[plain(&[], Fixed(Type::Scalar(Scalar::ULong)))];
const HALVES: &[Signature] = &[plain(&[], Fixed(Type::Vector(Scalar::UInt, 2)))];

pub(super) const ROWS: &[Row] = &[
    function(&["clock_read_device"], WHOLE, read).needing(DEVICE),
    function(&["clock_read_work_group"], WHOLE, read).needing(WORK_GROUP),
    function(&["clock_read_sub_group"], WHOLE, read).needing(SUB_GROUP),
    function(&["clock_read_hilo_device"], HALVES, read).needing(DEVICE),
    function(&["clock_read_hilo_work_group"], HALVES, read).needing(WORK_GROUP),
    function(&["clock_read_hilo_sub_group"], HALVES, read).needing(SUB_GROUP),
];

fn read(call: &mut Call) -> Value {
    let (time, ty) = (call.emit(Op::Host(HostCall::Clock), &[], ir::Type::I64), call.result_type());
    call.bitcast(time, ty)
}
