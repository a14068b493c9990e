//! Writes into a function what its variant and its processor settle.
//!
//! Instructions are specialised in every function before it is optimised. Arguments are once the kernel's callees have
//! been inlined, since only then can the loads of an image's format be seen.
//!
//! ```text
//! size = workitem.localsize.0    y = fma a, b, c
//! y = muladd a, b, c             low = truncate count;  small = signextend low
//! i = mul count, size            i = mul small, 64
//! ```

use ferrocl_ir::{BinaryOp, Function, Op, Query, Scalar, Type, Value};

use crate::abi::Variant;
use crate::edit::{Rewrite, prepend, rewrite};
use crate::target::Cpu;

/// Replaces the queries that the variant settles by their answers, and fuses each `MulAdd` if the processor can.
/// The same choice on every tier gives the same bits on every tier.
pub fn instructions(function: &mut Function, variant: &Variant, cpu: Cpu) {
    rewrite(function, |builder, instruction| {
        match (builder.function.op(instruction), builder.function.args(instruction)) {
            // A kernel that is reshaped has no use for these two but to make its flat id of them.
            (Op::WorkItem(Query::GroupId, 0), _) if variant.reshape.is_some() => {
                Rewrite::Replace(builder.int(Type::I64, 0))
            }
            (Op::WorkItem(Query::LocalId, 0), _) if variant.reshape.is_some() => {
                Rewrite::Replace(builder.emit(Op::WorkItem(Query::GlobalId, 0), &[], Type::I64))
            }
            (&Op::WorkItem(query, dimension), _) => match answer(variant, query, dimension) {
                Some(answer) => Rewrite::Replace(builder.constant(Type::I64, answer)),
                None => Rewrite::Keep,
            },
            (Op::MulAdd, &[x, y, z]) if !cpu.has_fma() => {
                let product = builder.binary(BinaryOp::FMul, x, y);
                Rewrite::Replace(builder.binary(BinaryOp::FAdd, product, z))
            }
            (Op::MulAdd, _) => {
                builder.function.values[instruction].op = Op::Fma;
                Rewrite::Keep
            }
            _ => Rewrite::Keep,
        }
    });
}

fn answer(variant: &Variant, query: Query, dimension: u8) -> Option<u64> {
    match (query, variant.exact_local_size().map(|sizes| sizes[usize::from(dimension)])) {
        (Query::LocalSize | Query::EnqueuedLocalSize, size) => size,
        (Query::LocalId, Some(1)) => Some(0),
        (Query::MaxSubGroupSize, _) => variant.sub_groups.map(|sub_groups| sub_groups.size.into()),
        _ => None,
    }
}

/// Tells the kernel what is assumed of its samplers, its images' formats and its integers. Says whether anything is.
pub fn arguments(kernel: &mut Function, variant: &Variant) -> bool {
    let mut changed = false;
    for (param, assumed) in kernel.blocks[Function::ENTRY].params.clone().into_iter().zip(&variant.arguments) {
        match (assumed.bits, kernel.ty(param).scalar) {
            (Some(format), Scalar::Ptr(_)) => replace_format(kernel, param, format),
            (Some(bits), scalar) => {
                let constant = kernel.constant(scalar.into(), bits.into());
                kernel.map_uses(|value| if value == param { constant } else { value });
            }
            (None, Scalar::I64) if assumed.is_small => narrow(kernel, param),
            (None, _) => continue,
        }
        changed = true;
    }
    changed
}

fn replace_format(kernel: &mut Function, descriptor: Value, format: u32) {
    rewrite(kernel, |builder, instruction| {
        let data = &builder.function.values[instruction];
        let is_format = matches!(data.op, Op::Load { .. }) && data.args[0] == descriptor && data.ty == Type::I32;
        if is_format { Rewrite::Replace(builder.constant(Type::I32, format.into())) } else { Rewrite::Keep }
    });
}

/// Makes the kernel use the low half of a `long` parameter, extended again.
fn narrow(kernel: &mut Function, param: Value) {
    let (low, extended) = prepend(kernel, Function::ENTRY, |builder| {
        let low = builder.resize(param, Scalar::I32, true);
        (low, builder.resize(low, Scalar::I64, true))
    });
    kernel.map_uses(|value| if value == param { extended } else { value });
    kernel.values[low].args[0] = param;
}
