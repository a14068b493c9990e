//! `__builtin_trap`, which ends a work-item from within any function. The IR can only return, so each caller does too.
//!
//! A function that may trap takes one more parameter: the address of a flag, which a trap sets before it returns and a
//! caller tests after the call. The host and other units call it through a function that holds the flag.

use ferrocl_ir::{self as ir, Builder, Condition, Op, Space, Type, Value};

const FLAG: Type = Type::I32;

/// Turns the declaration of a function that may trap into that of the one with its body.
pub(super) fn take_flag(declaration: &mut ir::Function) {
    declaration.params.push(Type::pointer(Space::Private));
    declaration.linkage = ir::Linkage::Internal;
}

/// The address of the flag, in a function that may trap.
pub(super) fn flag(builder: &Builder) -> Value {
    builder.param(builder.function.params.len() - 1)
}

/// Gives a declaration the body that calls `inner` with a new flag.
pub(super) fn define_entry(entry: &mut ir::Function, inner: ir::FunctionId) {
    let (result, span, slot) = (entry.result, entry.span, entry.add_slot(FLAG.bytes().into(), FLAG.bytes()));
    let mut builder = Builder { span, ..Builder::define(entry) };
    let (flag, clear) = (builder.slot_address(slot), builder.int(FLAG, 0));
    builder.store(flag, clear);
    let arguments = Vec::from_iter((0..builder.function.params.len()).map(|index| builder.param(index)).chain([flag]));
    let value = builder.emit(Op::Call(inner), &arguments, result);
    builder.ret((result != Type::VOID).then_some(value));
}

fn leave(builder: &mut Builder) {
    let ty = builder.function.result;
    let value = (ty != Type::VOID).then(|| builder.constant(ty, 0));
    builder.ret(value);
}

/// Leaves the builder in a block that nothing leads to.
pub(super) fn raise(builder: &mut Builder) {
    let (flag, set) = (flag(builder), builder.int(FLAG, 1));
    builder.store(flag, set);
    leave(builder);
    builder.block = builder.add_block();
}

/// Returns if the latest call has trapped.
pub(super) fn pass_on(builder: &mut Builder) {
    let state = builder.load(FLAG, flag(builder));
    let has_trapped = builder.compare_with(Condition::Ne, state, 0);
    let (trapped, onward) = (builder.add_block(), builder.add_block());
    builder.branch(has_trapped, trapped, onward);
    builder.switch_to(trapped);
    leave(builder);
    builder.switch_to(onward);
}
