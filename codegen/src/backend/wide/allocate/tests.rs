//! What a loop is left to move on each trip. That values arrive is tested with the rest of the back end.

use ferrocl_ir::{BinaryOp, Builder, Condition, Edge, Function, Headroom, Scalar, Space, Type, Value};
use regalloc2::Edit;

use super::allocate;
use crate::backend::wide::{program, selected};
use crate::target::Cpu;

const VECTOR: Type = Type::new(Scalar::F32, 16);
const REGISTERS: usize = 32;

#[derive(Debug, Default, PartialEq, Eq)]
struct Traffic {
    copies: usize,
    loads: usize,
    stores: usize,
}

/// A loop adds to each of its sums some of the vectors that were loaded before it. `idle` others are only used after it.
fn traffic(sums: usize, addends: usize, idle: usize) -> Traffic {
    let mut function = Function::declare("sums", vec![Type::pointer(Space::Global), Type::I32], Type::VOID);
    let builder = &mut Builder::define(&mut function);
    let (memory, trips) = (builder.param(0), builder.param(1));
    let place = |builder: &mut Builder, index: usize| builder.offset(memory, 64 * index as i64);
    let load = |index| {
        let place = place(builder, index);
        builder.load(VECTOR, place)
    };
    let loaded = Vec::from_iter((0..sums + addends + idle).map(load));
    let (first, (addends, idle)) = (&loaded[..sums], loaded[sums..].split_at(addends));

    let (body, exit) = (builder.add_block(), builder.add_block());
    builder.jump(Edge::new(body, &[first, &[trips]].concat()));
    builder.switch_to(body);
    let sums = Vec::from_iter(first.iter().map(|_| builder.function.add_param(body, VECTOR)));
    let left = builder.function.add_param(body, Type::I32);
    let add = |sum| addends.iter().fold(sum, |sum, &addend| builder.binary(BinaryOp::FAdd, sum, addend));
    let sums: Vec<Value> = sums.into_iter().map(add).collect();
    let left = builder.binary_with(BinaryOp::Sub, left, 1);
    let again = builder.compare_with(Condition::Ne, left, 0);
    builder.branch(again, Edge::new(body, &[&sums[..], &[left]].concat()), exit);
    builder.switch_to(exit);
    for (index, &value) in sums.iter().chain(idle).enumerate() {
        let place = place(builder, index);
        builder.store(place, value);
    }
    builder.ret(None);

    let (_, program) = selected(function, Cpu::X86_64_V4, &Headroom::default()).unwrap();
    let allocation = allocate(&program, &program::registers(Cpu::X86_64_V4.level()));
    let in_loop = program.blocks[1].insts.start..program.blocks[2].insts.end;
    let mut traffic = Traffic::default();
    for (_, Edit::Move { from, to }) in allocation.edits.iter().filter(|(at, _)| in_loop.contains(&at.inst().index())) {
        match (from.is_reg(), to.is_reg()) {
            (true, true) => traffic.copies += 1,
            (false, _) => traffic.loads += 1,
            (_, false) => traffic.stores += 1,
        }
    }
    traffic
}

#[test]
fn a_loop_whose_values_fit_moves_nothing_however_many_others_are_live() {
    assert_eq!([0, 50].map(|idle| traffic(REGISTERS - 2, 2, idle)), [Traffic::default(), Traffic::default()]);
}

#[test]
fn invariants_are_read_from_the_stack_so_that_sums_keep_their_registers() {
    assert_eq!(traffic(4, 40, 0).stores, 0);
}

#[test]
fn only_the_sums_that_do_not_fit_go_through_the_stack() {
    let (surplus, Traffic { loads, stores, .. }) = (9, traffic(REGISTERS + 8, 1, 0));
    assert!(loads <= surplus + 1 && stores <= surplus + 1, "{loads} loads and {stores} stores");
}
