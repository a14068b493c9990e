//! Follows values back through block parameters to the one value that they all come from.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{CastOp, Flow, Function, Op, Value};

use super::incoming;

pub struct Sources(SecondaryMap<Value, Option<Value>>);

impl Sources {
    /// A value with no single source elsewhere is its own.
    pub fn of(&self, value: Value) -> Value {
        self.0[value].unwrap_or(value)
    }
}

/// Finds the block parameters that can only ever hold one other value.
pub fn copies(function: &Function, flow: &Flow) -> Sources {
    trace(function, flow, |_| &[])
}

/// Finds the pointer from which each pointer is derived by arithmetic.
pub fn origins(function: &Function, flow: &Flow) -> Sources {
    // An offset computed from addresses may lead from one object into another.
    let mut from_address = SecondaryMap::<Value, bool>::new();
    let mut changed = function.instructions().any(|value| is_address_as_integer(function, value));
    while std::mem::take(&mut changed) {
        for &block in &flow.order {
            let data = &function.blocks[block];
            for (index, &param) in data.params.iter().enumerate() {
                let derived = incoming(function, flow, block, index).any(|(_, arg)| from_address[arg]);
                changed |= std::mem::replace(&mut from_address[param], derived) != derived;
            }
            for &value in &data.instructions {
                let derived = function.ty(value).scalar.is_int() && function.op(value).is_lanewise();
                from_address[value] = is_address_as_integer(function, value)
                    || derived && function.args(value).iter().any(|&arg| from_address[arg]);
            }
        }
    }

    trace(function, flow, |value| {
        let args = function.args(value);
        match function.op(value) {
            _ if !function.ty(value).scalar.is_pointer() => &[],
            Op::PtrAdd | Op::Element { .. } if !from_address[args[1]] => &args[..1],
            Op::Select => &args[1..],
            _ => &[],
        }
    })
}

fn is_address_as_integer(function: &Function, value: Value) -> bool {
    *function.op(value) == Op::Cast(CastOp::Bitcast)
        && function.ty(value).scalar.is_int()
        && function.ty(function.args(value)[0]).scalar.is_pointer()
}

/// Optimistic, so that cycles of parameters resolve. `inputs` lists the operands that an instruction passes on.
fn trace<'f>(function: &'f Function, flow: &Flow, inputs: impl Fn(Value) -> &'f [Value]) -> Sources {
    let mut sources = SecondaryMap::<Value, Option<Value>>::new();
    sources.resize(function.values.len());
    let update = |sources: &mut SecondaryMap<Value, Option<Value>>, value, inputs: &mut dyn Iterator<Item = Value>| {
        if sources[value] == Some(value) {
            return false;
        }
        let mut known = inputs.filter_map(|input| match function.op(input).is_constant() {
            true => Some(input),
            false => sources[input],
        });
        let source = known.next().filter(|&first| known.all(|other| other == first)).unwrap_or(value);
        sources[value].replace(source) != Some(source)
    };

    let mut changed = true;
    while std::mem::take(&mut changed) {
        for &block in &flow.order {
            let data = &function.blocks[block];
            for (index, &param) in data.params.iter().enumerate() {
                let mut args = incoming(function, flow, block, index).map(|(_, arg)| arg).filter(|&arg| arg != param);
                changed |= update(&mut sources, param, &mut args);
            }
            for &value in &data.instructions {
                changed |= update(&mut sources, value, &mut inputs(value).iter().copied());
            }
        }
    }
    Sources(sources)
}
