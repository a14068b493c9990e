//! Turns what is particular to OpenCL and to modules into the plain operations that back ends take.
//!
//! A function that stays out of line takes one pointer, to a block that holds its result and then its arguments. It is
//! called through a table of addresses, so that code needs no relocation and tiers may be mixed.

use ferrocl_ir::{Args, BinaryOp, Builder, Condition, Function, FunctionId, Op, Space, Type, Value, ValueData};
use rustc_hash::FxHashMap;

use crate::abi::{Globals, Home, Layout, host_call_code, host_entry};
use crate::edit::clone::splice;
use crate::edit::memory::{in_memory, is_within, load_any, store_any};
use crate::edit::{Rewrite, rewrite};
use crate::group::driver::Context;

pub struct Linker<'a> {
    globals: &'a Globals,
    /// The address of the table of `called`.
    table: usize,
    /// The functions that the lowered code calls, in the table's order.
    pub called: Vec<FunctionId>,
    indices: FxHashMap<FunctionId, usize>,
}

impl<'a> Linker<'a> {
    pub fn new(globals: &'a Globals, table: usize) -> Self {
        Self { globals, table, called: Vec::new(), indices: FxHashMap::default() }
    }

    pub fn lower(&mut self, function: &mut Function, context: Option<Context>) {
        let context = || context.expect("what needs the work-group is inlined into the kernel");
        rewrite(function, |builder, instruction| {
            if builder.function.op(instruction).is_lanewise() {
                return Rewrite::Keep;
            }
            let ValueData { op, args, ty, .. } = builder.function.values[instruction].clone();
            Rewrite::Replace(match op {
                Op::GlobalAddress(global) => match self.globals.home(global) {
                    Home::Address(address) => builder.constant(ty, address),
                    Home::LocalOffset(offset) => builder.offset(context().local_memory, offset as i64),
                },
                Op::PointsInto(_) => {
                    let Context { local_memory, private_memory, .. } = context();
                    let [start, end] = [local_memory, private_memory].map(|it| builder.bitcast(it, Type::I64));
                    let bytes = builder.binary(BinaryOp::Sub, end, start);
                    is_within(builder, args[0], local_memory, bytes)
                }
                Op::Call(callee) => return self.call(builder, callee, &args, ty),
                Op::Host(call) => {
                    let address = builder.constant(Type::I64, host_entry() as u64);
                    let mut all = vec![address, context().host, builder.constant(Type::I64, host_call_code(call))];
                    all.extend(args);
                    all.resize(6, builder.constant(Type::I64, 0));
                    let result = builder.emit(Op::CallAddress, &all, Type::I64);
                    builder.resize(result, ty.scalar, false)
                }
                Op::Atomic(..) | Op::CompareExchange if builder.ty(args[0]).space() == Some(Space::Local) => {
                    unlocked_atomic(builder, &op, &args, ty)
                }
                _ => return Rewrite::Keep,
            })
        });
    }

    fn call(&mut self, builder: &mut Builder, callee: FunctionId, args: &[Value], result: Type) -> Rewrite {
        let index = *self.indices.entry(callee).or_insert_with(|| {
            self.called.push(callee);
            self.called.len() - 1
        });
        let (offsets, layout) = block_layout(result, args.iter().map(|&arg| builder.ty(arg)));
        let slot = builder.function.add_slot(layout.bytes.max(1), layout.align as u32);
        let block = builder.slot_address(slot);
        for (&arg, offset) in args.iter().zip(offsets) {
            let place = builder.offset(block, offset);
            store_any(builder, place, arg);
        }
        let entry = builder.constant(Type::pointer(Space::Constant), (self.table + index * size_of::<usize>()) as u64);
        let address = builder.load(Type::I64, entry);
        builder.emit(Op::CallAddress, &[address, block], Type::VOID);
        if result == Type::VOID { Rewrite::Remove } else { Rewrite::Replace(load_any(builder, result, block)) }
    }
}

/// Wraps a function in the convention of calls that stay out of line.
pub fn out_of_line(body: &Function) -> Function {
    let mut function = Function::declare(body.name.clone(), vec![Type::pointer(Space::Private)], Type::VOID);
    let mut builder = Builder::define(&mut function);
    let block = builder.param(0);
    let (offsets, _) = block_layout(body.result, body.params.iter().copied());
    let load = |(&ty, offset)| {
        let place = builder.offset(block, offset);
        load_any(&mut builder, ty, place)
    };
    let args: Args = body.params.iter().zip(offsets).map(load).collect();
    if let Some(result) = splice(&mut builder, body, &args) {
        store_any(&mut builder, block, result);
    }
    builder.ret(None);
    function
}

fn block_layout(result: Type, params: impl Iterator<Item = Type>) -> (Vec<i64>, Layout) {
    let mut layout = Layout::EMPTY;
    let mut reserve = |ty: Type| layout.reserve(in_memory(ty).bytes().into(), 8) as i64;
    reserve(result);
    (params.map(reserve).collect(), layout)
}

/// One thread runs a whole work-group, so nothing can come between a load and a store of its `local` memory.
fn unlocked_atomic(builder: &mut Builder, op: &Op, args: &[Value], ty: Type) -> Value {
    let old = builder.load(ty, args[0]);
    let new = match op {
        Op::Atomic(op, _) => op.update().map_or(args[1], |update| builder.binary(update, old, args[1])),
        _ => {
            let is_expected = builder.compare(Condition::Eq, old, args[1]);
            builder.select(is_expected, args[2], old)
        }
    };
    builder.store(args[0], new);
    old
}
