//! Masked accesses, atomics, the stack and calls.

use ferrocl_ir::Headroom;
use ferrocl_ir::{AtomicOp, BinaryOp, Builder, Condition, Function, Op, Order, Scalar, Type, Value};

use super::{Contents, Native, POINTER, check, check_types, scalars, targets};
use crate::backend::{Error, compile};

#[test]
fn masked_accesses() {
    check_types(scalars(), |case, ty| {
        for kind in [0, 0, 2, 3] {
            let (mask, x) = (case.operand(ty.with_scalar(Scalar::Bool), kind), case.input(ty));
            let (from, to) = (case.region(ty, Contents::Edges), case.region(ty, Contents::Output));
            let loaded = case.builder.emit(Op::MaskedLoad, &[from, mask], ty);
            let merged = case.builder.select(mask, loaded, x);
            case.output(merged);
            let zero = case.builder.constant(ty, 0);
            let zeroed = case.builder.select(mask, loaded, zero);
            case.output(zeroed);
            case.builder.emit(Op::MaskedStore, &[to, x, mask], Type::VOID);
        }
    });
}

#[test]
fn gathers_and_scatters() {
    check_types(scalars(), |case, ty| {
        for (index, is_full) in [(Scalar::I32, false), (Scalar::I32, true), (Scalar::I64, false)] {
            let (mask, scale) = (ty.with_scalar(Scalar::Bool), case.random.choose(&[1, 2, 4, 8]));
            let mask = if is_full { case.builder.constant(mask, 1) } else { case.input(mask) };
            let (indices, x) = (case.load(ty.with_scalar(index), Contents::Near(10)), case.input(ty));
            let wild = case.input(ty.with_scalar(index));
            let indices = case.builder.select(mask, indices, wild);
            let table = case.region(Type::new(Scalar::I64, 21), Contents::Edges);
            let middle = case.builder.offset(table, 80);
            let gathered = case.builder.emit(Op::Gather { scale }, &[middle, indices, mask], ty);
            let merged = case.builder.select(mask, gathered, x);
            case.output(merged);
            case.builder.emit(Op::Scatter { scale }, &[middle, indices, x, mask], Type::VOID);
        }
    });
}

#[test]
fn gathers_and_scatters_at_known_offsets() {
    check_types(scalars(), |case, ty| {
        let mut index = |_| case.builder.int(Type::I32, case.random.below(21) as i64 - 10);
        let indices: Vec<Value> = (0..ty.lanes).map(&mut index).collect();
        let (indices, all) = (case.builder.build(&indices), case.builder.constant(ty.with_scalar(Scalar::Bool), 1));
        let (table, x) = (case.region(Type::new(Scalar::I64, 21), Contents::Edges), case.input(ty));
        let middle = case.builder.offset(table, 80);
        let gathered = case.builder.emit(Op::Gather { scale: 8 }, &[middle, indices, all], ty);
        case.output(gathered);
        case.builder.emit(Op::Scatter { scale: 4 }, &[middle, indices, x, all], Type::VOID);
    });
}

fn function(params: usize, body: impl FnOnce(&mut Builder) -> Value) -> Function {
    let mut function = Function::declare("case", vec![Type::I64; params], Type::I64);
    let mut builder = Builder::define(&mut function);
    let result = body(&mut builder);
    builder.ret(Some(result));
    function
}

#[test]
#[cfg(unix)]
fn inactive_lanes_touch_no_memory() {
    const PAGE: usize = 1 << 16;
    // SAFETY: a new anonymous mapping, of which only the first half is made accessible. It is never unmapped.
    let end = unsafe {
        let start = libc::mmap(std::ptr::null_mut(), 2 * PAGE, 0, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0);
        assert_eq!(libc::mprotect(start, PAGE, libc::PROT_READ | libc::PROT_WRITE), 0);
        start.expose_provenance() + PAGE
    };
    for ty in super::INTEGERS.into_iter().flat_map(|scalar| [1, 3, 4, 7, 40].map(|lanes| Type::new(scalar, lanes))) {
        // Adds one to each of the first `count` lanes in two ways, and returns the first.
        let function = function(2, |builder| {
            let (pointer, scale) = (builder.bitcast(builder.param(0), POINTER), ty.scalar.bytes() as u8);
            let ids: Vec<Value> = (0..ty.lanes).map(|lane| builder.constant(Type::I64, lane.into())).collect();
            let (ids, count) = (builder.build(&ids), builder.splat(builder.param(1), ty.lanes));
            let mask = builder.compare(Condition::SLt, ids, count);
            let x = builder.emit(Op::MaskedLoad, &[pointer, mask], ty);
            let x = builder.binary_with(BinaryOp::Add, x, 1);
            builder.emit(Op::Scatter { scale }, &[pointer, ids, x, mask], Type::VOID);
            let x = builder.emit(Op::Gather { scale }, &[pointer, ids, mask], ty);
            let x = builder.binary_with(BinaryOp::Add, x, 1);
            builder.emit(Op::MaskedStore, &[pointer, x, mask], Type::VOID);
            let first = builder.extract(x, 0);
            builder.resize(first, Scalar::I64, false)
        });
        for target in targets() {
            let native = Native::new(&function, target);
            for count in 0..=u64::from(ty.lanes) {
                let args = [end as u64 - count * u64::from(ty.scalar.bytes()), count, 0, 0, 0, 0];
                let step = native.call(args).wrapping_sub(native.call(args)) & ty.scalar.ones();
                assert!(count == 0 || step == ty.scalar.ones() - 1, "{ty} on {target:?}");
            }
        }
    }
}

#[test]
fn atomics() {
    use AtomicOp::*;
    for ty in [Type::I32, Type::I64] {
        check(0, 40, |case| {
            let words = case.region(Type::new(Scalar::I64, 2), Contents::Near(1));
            for op in [Add, Sub, And, Or, Xor, SMin, SMax, UMin, UMax, Exchange] {
                for (is_used, order) in [(true, Order::Total), (true, Order::Relaxed), (false, Order::Relaxed)] {
                    let x = case.any_operand(ty);
                    let old = case.builder.emit(Op::Atomic(op, order), &[words, x], ty);
                    let shown = if is_used { old } else { case.builder.load(ty, words) };
                    case.output(shown);
                }
            }
            case.builder.emit(Op::Fence, &[], Type::VOID);
            let (second, expected, new) =
                (case.builder.offset(words, 8), case.load(ty, Contents::Near(1)), case.input(ty));
            let old = case.builder.emit(Op::CompareExchange, &[second, expected, new], ty);
            case.output(old);
        });
    }
}

#[test]
fn slots_are_aligned_and_counted_in_the_frame() {
    for (bytes, align) in [(4, 4), (100, 128), (300_000, 4096)] {
        let function = function(0, |builder| {
            let slot = builder.function.add_slot(bytes, align);
            let start = builder.slot_address(slot);
            let (last, byte) = (builder.offset(start, bytes as i64 - 1), builder.int(Type::I8, 1));
            builder.store(start, byte);
            builder.store(last, byte);
            builder.bitcast(start, Type::I64)
        });
        for (backend, cpu) in targets() {
            let frame_bytes = compile(function.clone(), backend, cpu, &Headroom::default()).unwrap().frame_bytes as u64;
            assert!((bytes..bytes + u64::from(align) + 256).contains(&frame_bytes));
            assert_eq!(Native::new(&function, (backend, cpu)).call([0; 6]) % u64::from(align), 0);
        }
    }
}

#[test]
fn a_huge_frame_is_an_error() {
    let function = function(1, |builder| {
        builder.function.add_slot(u64::MAX, 8);
        builder.param(0)
    });
    for (backend, cpu) in targets() {
        assert!(matches!(compile(function.clone(), backend, cpu, &Headroom::default()), Err(Error::TooLarge)));
    }
}

#[test]
fn calls_pass_six_words_and_keep_live_values() {
    crate::abi::called_by_kernels! {
        fn digits(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64) -> u64 {
            [a, b, c, d, e, f].into_iter().fold(0.0, |sum, digit| sum * 10.0 + digit as f64) as u64
        }
    }
    let function = function(6, |builder| {
        let vector = builder.splat(builder.param(5), 32);
        let vector = builder.binary(BinaryOp::Add, vector, vector);
        let mut args = vec![builder.constant(Type::I64, (digits as *const ()).expose_provenance() as u64)];
        args.extend((0..6).rev().map(|index| builder.param(index)));
        let result = builder.emit(Op::CallAddress, &args, Type::I64);
        let kept = [builder.extract(vector, 31), builder.param(0)];
        kept.into_iter().fold(result, |sum, x| builder.binary(BinaryOp::Add, sum, x))
    });
    for target in targets() {
        assert_eq!(Native::new(&function, target).call([1, 2, 3, 4, 5, 6]), 654_321 + 12 + 1);
    }
}
