//! Holds back atomic additions whose results nobody looks at, as those of a histogram or a counter.
//!
//! A locked instruction takes tens of cycles, and hundreds if another core has its line. So each thread keeps sums in a
//! [`SumTable`], and adds them to memory once for a whole range of groups. The kernel cannot tell: it has no way to
//! hear from another group, and its own accesses to that memory lie beyond a barrier, where the sums are added first.
//!
//! ```text
//! atomic_inc(p);    entry = p / 4 % 4096;
//!                   if (owners[entry] == p) sums[entry]++; else take the entry, or else atomic_inc(p);
//! ```

use ferrocl_ir::{AtomicOp, BinaryOp, Flow, Function, Op, Order, Space, Type, Value};
use rustc_hash::FxHashSet;

use super::region::{Input, Region};
use super::sum_table::SumTable;
use crate::analysis::points_to::{Objects, PointsTo};
use crate::analysis::uses;
use crate::edit::{Rewrite, rewrite};
use crate::error::Error;
use crate::optimise::{Effort, Facts, Runner};

pub struct Sums {
    pub ty: Type,
    /// For each region, whether it may touch their memory in another way.
    pub are_due_before: Vec<bool>,
}

/// The type of the additions that may be worth deferring. It is for the kernel's function before it is reshaped, which
/// still shows whether an offset may lead from one buffer into another.
pub fn candidate_type(kernel: &Function, passes: Runner) -> Option<Type> {
    if passes.effort < Effort::Reordering {
        return None;
    }
    let first = kernel.instructions().find(|&it| is_relaxed_addition(kernel, it))?;
    let points_to = passes.facts.points_to(kernel, &Flow::new(kernel));
    let may_stray = |instruction| {
        matches!(kernel.op(instruction), Op::PtrAdd | Op::Element { .. })
            && points_to.may_lead_to_neighbour(kernel.args(instruction)[1])
    };
    (!kernel.instructions().any(may_stray)).then(|| kernel.ty(first))
}

/// The regions have their final form.
pub fn defer(regions: &mut [Region], ty: Type, passes: Runner) -> Result<Option<Sums>, Error> {
    if regions.iter().any(|region| region.resumption.is_some()) {
        return Ok(None);
    }
    let accesses = regions.iter().map(|region| Accesses::of(&region.function, ty, passes.facts));
    let Some(accesses) = accesses.collect::<Option<Vec<_>>>() else { return Ok(None) };

    for (region, Accesses { additions, .. }) in regions.iter_mut().zip(&accesses) {
        if !additions.is_empty() {
            let table = SumTable { address: region.add_input(Input::Sums, SumTable::ADDRESS), ty };
            passes.step("sums", &mut region.function, |function| send_to_table(function, additions, table))?;
        }
    }
    let added_to = accesses.iter().fold(Objects::NONE, |all, region| all | region.added_to);
    let are_due_before = Vec::from_iter(accesses.iter().map(|region| region.others.overlaps(added_to)));
    Ok((added_to != Objects::NONE).then_some(Sums { ty, are_due_before }))
}

/// What one region does to memory.
struct Accesses {
    /// Those that can wait.
    additions: FxHashSet<Value>,
    added_to: Objects,
    /// What is touched by anything but an addition of their type.
    others: Objects,
}

impl Accesses {
    /// Nothing, if the region may communicate.
    fn of(function: &Function, ty: Type, facts: Facts) -> Option<Self> {
        let flow = Flow::new(function);
        let points_to = facts.points_to(function, &flow);
        let used = FxHashSet::from_iter(flow.order.iter().flat_map(|&block| uses(function, block)));
        let (mut additions, mut others) = (Vec::new(), Objects::NONE);
        for &instruction in flow.order.iter().flat_map(|&block| &function.blocks[block].instructions) {
            if may_communicate(function, instruction, used.contains(&instruction), &points_to) {
                return None;
            }
            let touched =
                function.args(instruction).iter().fold(Objects::NONE, |all, &it| all | points_to.of(function, it));
            if is_relaxed_addition(function, instruction) && function.ty(instruction) == ty {
                additions.push((instruction, touched));
            } else if !function.op(instruction).is_pure() {
                others = others | touched;
            }
        }
        additions.retain(|&(_, touched)| !touched.may_be_shared() && !touched.overlaps(others));
        let added_to = additions.iter().fold(Objects::NONE, |all, &(_, touched)| all | touched);
        Some(Self { additions: additions.into_iter().map(|(addition, _)| addition).collect(), added_to, others })
    }
}

fn is_relaxed_addition(function: &Function, instruction: Value) -> bool {
    matches!(function.op(instruction), Op::Atomic(AtomicOp::Add | AtomicOp::Sub, Order::Relaxed))
        && function.ty(function.args(instruction)[0]).space() == Some(Space::Global)
}

/// Whether an instruction may hear from somebody outside its group, or tell them that earlier ones are done.
fn may_communicate(function: &Function, instruction: Value, is_used: bool, points_to: &PointsTo) -> bool {
    let is_global = || function.ty(function.args(instruction)[0]).space().is_some_and(|it| it.includes(Space::Global));
    match *function.op(instruction) {
        Op::Atomic(_, Order::Relaxed) => is_used && is_global(),
        Op::Atomic(..) | Op::CompareExchange | Op::Load { volatile: true } | Op::Store { volatile: true } => {
            is_global()
        }
        Op::Call(callee) => points_to.space_of_call(callee) != Space::Private,
        Op::Fence | Op::Host(_) | Op::CallAddress => true,
        _ => false,
    }
}

fn send_to_table(function: &mut Function, additions: &FxHashSet<Value>, table: SumTable) {
    rewrite(function, |builder, instruction| {
        if !additions.contains(&instruction) {
            return Rewrite::Keep;
        }
        let [pointer, mut operand] = [0, 1].map(|index| builder.function.args(instruction)[index]);
        if matches!(builder.function.op(instruction), Op::Atomic(AtomicOp::Sub, _)) {
            operand = builder.binary_with(BinaryOp::Mul, operand, -1);
        }
        table.add(builder, pointer, operand);
        Rewrite::Remove
    });
}
