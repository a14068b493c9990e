//! Follows values back through block parameters to the one value that they all come from.

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Block, CastOp, Flow, Function, Op, Value};

use super::fixpoint::{Site, settle, settle_among};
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
    trace(function, flow, |block| Site::params_of(function, block), |_| &[])
}

/// Finds the pointer from which each pointer is derived by arithmetic.
pub fn origins(function: &Function, flow: &Flow) -> Sources {
    // An offset computed from addresses may lead from one object into another.
    let mut from_address = SecondaryMap::<Value, bool>::new();
    if function.instructions().any(|value| is_address_as_integer(function, value)) {
        settle(function, flow, |Site { value, block, param }, _| {
            let derives = function.ty(value).scalar.is_int() && function.op(value).is_lanewise();
            let is_derived = match param {
                Some(index) => incoming(function, flow, block, index).any(|(_, arg)| from_address[arg]),
                None => {
                    is_address_as_integer(function, value)
                        || derives && function.args(value).iter().any(|&arg| from_address[arg])
                }
            };
            std::mem::replace(&mut from_address[value], is_derived) != is_derived
        });
    }

    let is_traced = |site: &Site| site.param.is_some() || function.ty(site.value).scalar.is_pointer();
    let sites_in = |block| Site::all_in(function, block).filter(is_traced);
    trace(function, flow, sites_in, |value| {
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
fn trace<'f, Sites: Iterator<Item = Site>>(
    function: &'f Function,
    flow: &Flow,
    sites_in: impl Fn(Block) -> Sites,
    inputs: impl Fn(Value) -> &'f [Value],
) -> Sources {
    let mut sources = SecondaryMap::<Value, Option<Value>>::new();
    sources.resize(function.values.len());
    settle_among(function, flow, sites_in, |Site { value, block, param }, _| {
        if sources[value] == Some(value) {
            return false;
        }
        let passes_on = |input| *function.op(input) == Op::Param || !inputs(input).is_empty();
        let source_of = |input: Value| sources[input].or_else(|| (!passes_on(input)).then_some(input));
        let source = match param {
            Some(index) => {
                let args = incoming(function, flow, block, index).map(|(_, arg)| arg);
                only(args.filter(|&arg| arg != value).filter_map(source_of))
            }
            None => only(inputs(value).iter().copied().filter_map(source_of)),
        };
        let source = source.unwrap_or(value);
        sources[value].replace(source) != Some(source)
    });
    Sources(sources)
}

fn only(mut values: impl Iterator<Item = Value>) -> Option<Value> {
    values.next().filter(|&first| values.all(|other| other == first))
}
