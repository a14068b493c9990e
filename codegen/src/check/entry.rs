//! The function that stands in for the kernel: it sets up a work-item's frame, and calls the rewritten kernel.

use std::mem::offset_of;

use ferrocl_ir::{
    BinaryOp, Builder, Function, FunctionId, Kernel, Module, Op, Parameter, ParameterKind, Qualifiers, Query, Space,
    Type, Value,
};

use super::calls::Origin;
use super::monitor::{Extent, Hook, SITE_BITS, pointer_to};
use super::plan::{Home, Plan};
use super::poison::poison_type;
use super::probe::{CONTEXT, Probe};
use super::site::{SiteKind, Sites};
use crate::abi::LOCAL_ALIGNMENT;

pub fn build(module: &Module, kernel: &Kernel, plan: &Plan, sites: &mut Sites) -> Function {
    let original = &module.functions[kernel.function];
    let count = original.params.len();
    let mut function = Function::declare(&kernel.name, [&original.params[..], &CONTEXT[..2]].concat(), Type::VOID);
    let mut builder = Builder::define(&mut function);
    builder.span = original.span;
    let frame = builder.function.add_slot(plan.frame_bytes << u8::from(plan.probes.unwritten), LOCAL_ALIGNMENT as u32);
    let (watch, table, frame) = (builder.param(count), builder.param(count + 1), builder.slot_address(frame));
    let caller = caller(&mut builder);
    let origin = Origin { function: kernel.function, instruction: None };
    let mut probe = Probe { builder, plan, sites, watch, table, frame, caller, origin };

    probe.poll(SiteKind::Start);
    if plan.probes.turns {
        let site = probe.site(SiteKind::Start);
        probe.notify(Hook::Begin, &[site]);
    }
    let mut arguments: Vec<Value> = (0..count).map(|index| argument(&mut probe, index)).collect();
    if plan.probes.unwritten {
        arguments.extend(original.params.iter().map(|&ty| probe.constant(poison_type(ty), 0)));
    }
    arguments.extend([watch, table, frame, caller, probe.word(0)]);
    probe.emit(Op::Call(plan.copies[&kernel.function]), &arguments, Type::VOID);
    probe.ret(None);
    function
}

fn caller(builder: &mut Builder) -> Value {
    let outermost = builder.emit(Op::WorkItem(Query::LocalId, 2), &[], Type::I64);
    let linear_id = [1, 0].into_iter().fold(outermost, |outer, dimension| {
        let [size, id] =
            [Query::LocalSize, Query::LocalId].map(|it| builder.emit(Op::WorkItem(it, dimension), &[], Type::I64));
        let start = builder.binary(BinaryOp::Mul, outer, size);
        builder.binary(BinaryOp::Add, start, id)
    });
    builder.binary_with(BinaryOp::Shl, linear_id, SITE_BITS.into())
}

fn argument(probe: &mut Probe, index: usize) -> Value {
    let (given, object) = (probe.param(index), probe.plan.parameters[index]);
    let Home::Frame { offset, bytes } = probe.plan.objects[object].home else { return given };
    let copy = probe.in_frame(offset);
    probe.emit(Op::Copy { bytes }, &[copy, given], Type::VOID);
    if probe.plan.probes.unwritten {
        // The null object counts as written, so its marks are all ones.
        let field = probe.builder.offset(probe.table, offset_of!(Extent, marks) as i64);
        let (marks, ones) =
            (probe.in_frame(probe.plan.frame_bytes + offset), probe.load(Type::pointer(Space::Global), field));
        probe.emit(Op::Copy { bytes }, &[marks, ones], Type::VOID);
        probe.sites.largest_access = probe.sites.largest_access.max(bytes);
    }
    probe.constant(Type::pointer(Space::Private), pointer_to(object))
}

/// The kernel as launches see it: pointers are plain words, and two more follow.
pub fn declare(mut kernel: Kernel, function: FunctionId) -> Kernel {
    const WORD: ParameterKind = ParameterKind::Value { bytes: 8 };
    for parameter in
        kernel.parameters.iter_mut().filter(|parameter| matches!(parameter.kind, ParameterKind::Pointer(_)))
    {
        parameter.kind = WORD;
    }
    let hidden = |name: &str| Parameter {
        name: name.into(),
        type_name: String::new(),
        kind: WORD,
        qualifiers: Qualifiers::default(),
    };
    kernel.parameters.extend(["watch", "table"].map(hidden));
    Kernel { function, ..kernel }
}
