//! Gives a generic pointer the address space that it must point into, if there is only one.
//!
//! Only then can the variable that it points to become a value, and its accesses be told from those to other spaces. It
//! follows pointers through values but not through memory, so it alternates with promotion.
//!
//! ```text
//! g: ptr.generic = bitcast p      q: ptr.local = ptradd p, 4
//! q: ptr.generic = ptradd g, 4    x = load q
//! x = load q
//! ```

use cranelift_entity::SecondaryMap;
use ferrocl_ir::{Builder, CastOp, Flow, Function, Op, Space, Terminator, Type, Value, ValueData};

use crate::analysis::fixpoint::{Site, settle_among};
use crate::analysis::{definitions, incoming};
use crate::edit::{Rewrite, rewrite};

const GENERIC: Type = Type::pointer(Space::Generic);

/// Says whether anything changed.
pub fn run(function: &mut Function) -> bool {
    if !function.values.values().any(|data| data.ty == GENERIC) {
        return false;
    }
    let flow = Flow::new(function);
    let mut pass = Retyping { spaces: infer(function, &flow), changed: false };
    for value in Vec::from_iter(flow.order.iter().flat_map(|&block| definitions(function, block))) {
        if let Some(space) = pass.named_space(value).filter(|_| !is_conversion(function, value)) {
            (function.values[value].ty, pass.changed) = (Type::pointer(space), true);
        }
    }
    rewrite(function, |builder, instruction| pass.instruction(builder, instruction));
    for &block in &flow.order {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        let mut builder = Builder::at(function, block);
        if let Terminator::Return(Some(result)) = &mut terminator {
            *result = pass.with_type(&mut builder, *result, GENERIC);
        }
        for edge in terminator.edges_mut() {
            for (index, arg) in edge.args.iter_mut().enumerate() {
                let ty = builder.ty(builder.function.blocks[edge.block].params[index]);
                *arg = pass.with_type(&mut builder, *arg, ty);
            }
        }
        function.blocks[block].terminator = terminator;
    }
    pass.changed
}

/// For each generic pointer, where it points. One that can only be null has no entry.
type Spaces = SecondaryMap<Value, Option<Space>>;

fn is_conversion(function: &Function, value: Value) -> bool {
    *function.op(value) == Op::Cast(CastOp::Bitcast)
}

fn meet(function: &Function, spaces: &Spaces, pointers: impl Iterator<Item = Value>) -> Option<Space> {
    let space = |pointer| match function.op(pointer) {
        Op::Const(0) | Op::Undef => None,
        Op::Const(_) => Some(Space::Generic),
        _ => spaces[pointer],
    };
    pointers.filter_map(space).reduce(|one, other| if one == other { one } else { Space::Generic })
}

fn infer(function: &Function, flow: &Flow) -> Spaces {
    let mut spaces = Spaces::new();
    let pointers_in = |block| Site::all_in(function, block).filter(|site| function.ty(site.value) == GENERIC);
    settle_among(function, flow, pointers_in, |Site { value, block, param }, _| {
        let space = match (param, function.op(value), function.args(value)) {
            (Some(index), ..) if block != Function::ENTRY => {
                meet(function, &spaces, incoming(function, flow, block, index).map(|(_, arg)| arg))
            }
            (_, Op::Select, [_, sides @ ..]) => meet(function, &spaces, sides.iter().copied()),
            // Null plus an offset may be any address.
            (_, Op::PtrAdd, &[base, _]) => spaces[base].or(Some(Space::Generic)),
            (_, Op::Cast(_), &[source]) => function.ty(source).space().or(Some(Space::Generic)),
            _ => Some(Space::Generic),
        };
        let has_moved = spaces[value].is_some_and(|earlier| Some(earlier) != space);
        let space = if has_moved { Some(Space::Generic) } else { space };
        std::mem::replace(&mut spaces[value], space) != space
    });
    spaces
}

struct Retyping {
    spaces: Spaces,
    changed: bool,
}

impl Retyping {
    fn named_space(&self, value: Value) -> Option<Space> {
        self.spaces[value].filter(|&space| space != Space::Generic)
    }

    /// A pointer that was generic, as one of this type. Any other value is left as it is.
    fn with_type(&mut self, builder: &mut Builder, value: Value, ty: Type) -> Value {
        let function = &*builder.function;
        if function.ty(value) == ty || function.ty(value) != GENERIC && self.spaces[value].is_none() {
            return value;
        }
        self.changed = true;
        match *function.args(value) {
            [source] if is_conversion(function, value) && function.ty(source) == ty => source,
            _ if function.ty(value) == GENERIC && self.spaces[value].is_none() => builder.constant(ty, 0),
            _ => builder.bitcast(value, ty),
        }
    }

    fn instruction(&mut self, builder: &mut Builder, instruction: Value) -> Rewrite {
        let ValueData { op, args, ty, .. } = builder.function.values[instruction].clone();
        let named = |space: Option<Space>| Type::pointer(space.unwrap_or(Space::Generic));
        let common = named(meet(builder.function, &self.spaces, args.iter().copied()));
        for (index, &arg) in args.iter().enumerate() {
            let wanted = match (&op, index, self.named_space(arg)) {
                (&Op::PointsInto(asked), _, Some(space)) => {
                    self.changed = true;
                    return Rewrite::Replace(builder.constant(Type::BOOL, (asked == space).into()));
                }
                (Op::PtrAdd | Op::Select, ..) => ty,
                (Op::Compare(_), ..) => common,
                (Op::Load { .. } | Op::Store { .. } | Op::Atomic(..) | Op::CompareExchange, 0, space)
                | (Op::Copy { .. } | Op::Zero { .. } | Op::Cast(_), _, space) => named(space),
                _ => GENERIC,
            };
            builder.function.values[instruction].args[index] = self.with_type(builder, arg, wanted);
        }
        Rewrite::Keep
    }
}
