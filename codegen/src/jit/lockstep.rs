//! Prepares a module for a device that runs kernels in lockstep.
//!
//! Code for such a device passes values between lanes through plain `local` memory. No pass moves an access past a
//! volatile store, so each load then finds what the other lanes have stored before it.

use ferrocl_ir::{Module, Op, Space};

pub fn order_local_stores(module: &mut Module) {
    for function in module.functions.values_mut() {
        for instruction in Vec::from_iter(function.instructions()) {
            if matches!(function.op(instruction), Op::Store { .. })
                && function.ty(function.args(instruction)[0]).space() == Some(Space::Local)
            {
                function.values[instruction].op = Op::Store { volatile: true };
            }
        }
    }
}
