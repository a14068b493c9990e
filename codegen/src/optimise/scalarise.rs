//! Splits a work-item's vectors into their components, which can then each be spread across work-items.
//!
//! Afterwards a vector exists only where memory or a call needs one: it is built just before a store or call, and taken
//! apart just after a load or call.
//!
//! ```text
//! v: i32x2 = load p    v: i32x2 = load p
//! w = add v, v         x = extract.0 v;  y = extract.1 v
//! store q, w           a = add x, x;     b = add y, y
//!                      w = build a, b
//!                      store q, w
//! ```

use ferrocl_ir::{Args, BinaryOp, Builder, CastOp, Function, Op, Scalar, Terminator, Type, Value, ValueData};
use rustc_hash::FxHashMap;

use super::dead;
use crate::edit::{Rewrite, reachable_blocks, rewrite};

pub fn run(function: &mut Function) -> bool {
    if !function.values.values().any(|data| data.ty.is_vector()) {
        return false;
    }
    let mut components = Components::default();
    let blocks = reachable_blocks(function);
    for &block in &blocks {
        for param in std::mem::take(&mut function.blocks[block].params) {
            let ty = function.ty(param);
            if block == Function::ENTRY || !ty.is_vector() {
                function.blocks[block].params.push(param);
            } else {
                components.0.insert(param, (0..ty.lanes).map(|_| function.add_param(block, ty.lane())).collect());
            }
        }
    }
    rewrite(function, |builder, instruction| components.split(builder, instruction));
    for block in blocks {
        let mut terminator = std::mem::take(&mut function.blocks[block].terminator);
        let mut builder = Builder::at(function, block);
        if let Terminator::Return(Some(result)) = &mut terminator {
            let parts = components.of(&mut builder, *result);
            *result = builder.build(&parts);
        }
        for edge in terminator.edges_mut() {
            edge.args = edge.args.iter().flat_map(|&arg| components.of(&mut builder, arg)).collect();
        }
        function.blocks[block].terminator = terminator;
    }
    dead::run(function);
    true
}

#[derive(Default)]
struct Components(FxHashMap<Value, Vec<Value>>);

impl Components {
    fn of(&self, builder: &mut Builder, value: Value) -> Vec<Value> {
        let ty = builder.ty(value);
        let lanes = usize::from(ty.lanes);
        match (self.0.get(&value), builder.function.op(value)) {
            (Some(components), _) => components.clone(),
            (_, &Op::Const(bits)) => vec![builder.constant(ty.lane(), bits); lanes],
            (_, Op::Undef) => vec![builder.function.undef(ty.lane()); lanes],
            _ => take_apart(builder, value),
        }
    }

    fn split(&mut self, builder: &mut Builder, instruction: Value) -> Rewrite {
        let ValueData { op, args, ty, .. } = builder.function.values[instruction].clone();
        if !ty.is_vector() && args.iter().all(|&arg| !builder.ty(arg).is_vector()) {
            return Rewrite::Keep;
        }
        let mut parts: Vec<Vec<Value>> = args.iter().map(|&arg| self.of(builder, arg)).collect();
        let result = match op {
            Op::Splat => parts[0].repeat(ty.lanes.into()),
            Op::Build => args.to_vec(),
            Op::Extract(lane) => vec![parts[0][usize::from(lane)]],
            Op::Insert(lane) => {
                parts[0][usize::from(lane)] = args[1];
                parts.swap_remove(0)
            }
            Op::Shuffle(lanes) => {
                let both = parts.concat();
                lanes.iter().map(|&lane| both[usize::from(lane)]).collect()
            }
            Op::Any => vec![combine(builder, BinaryOp::Or, &parts[0])],
            Op::All => vec![combine(builder, BinaryOp::And, &parts[0])],
            Op::MaskBits => vec![pack(builder, &parts[0], Scalar::I64)],
            Op::Cast(CastOp::Bitcast) => reinterpret(builder, &parts[0], ty.scalar),
            Op::Load { .. } => {
                let words = builder.emit(op, &args, as_words(ty));
                let words = take_apart(builder, words);
                reinterpret(builder, &words, ty.scalar)
            }
            Op::Store { .. } => {
                let words = reinterpret(builder, &parts[1], as_words(builder.ty(args[1])).scalar);
                let words = builder.build(&words);
                vec![builder.emit(op, &[args[0], words], ty)]
            }
            _ if op.is_lanewise() => (0..usize::from(ty.lanes))
                .map(|lane| {
                    let args: Args = parts.iter().map(|part| part[lane % part.len()]).collect();
                    builder.emit(op.clone(), &args, ty.lane())
                })
                .collect(),
            _ => {
                let args: Args = parts.iter().map(|part| builder.build(part)).collect();
                let whole = builder.emit(op, &args, ty);
                take_apart(builder, whole)
            }
        };
        if !ty.is_vector() {
            return Rewrite::Replace(result[0]);
        }
        self.0.insert(instruction, result);
        Rewrite::Remove
    }
}

fn take_apart(builder: &mut Builder, value: Value) -> Vec<Value> {
    (0..builder.ty(value).lanes).map(|lane| builder.extract(value, lane)).collect()
}

/// Small components travel in 32-bit words, since shifts are cheaper than byte shuffles.
fn as_words(ty: Type) -> Type {
    if ty.scalar.bytes() < 4 && ty.bytes().is_multiple_of(4) {
        Type::new(Scalar::I32, ty.bytes() as u16 / 4)
    } else {
        ty
    }
}

fn combine(builder: &mut Builder, op: BinaryOp, parts: &[Value]) -> Value {
    parts[1..].iter().fold(parts[0], |so_far, &part| builder.binary(op, so_far, part))
}

/// Joins integers or `Bool`s into a wider integer, the first lowest.
fn pack(builder: &mut Builder, parts: &[Value], to: Scalar) -> Value {
    let bits = i64::from(builder.ty(parts[0]).scalar.bits());
    let placed = parts.iter().zip(0..).map(|(&part, index)| {
        let wide = builder.resize(part, to, false);
        builder.binary_with(BinaryOp::Shl, wide, index * bits)
    });
    let placed: Vec<Value> = placed.collect();
    combine(builder, BinaryOp::Or, &placed)
}

/// The same bytes as components of another type.
fn reinterpret(builder: &mut Builder, parts: &[Value], to: Scalar) -> Vec<Value> {
    let from = builder.ty(parts[0]).scalar;
    let integer = |scalar: Scalar| Scalar::int(scalar.bits()).unwrap_or(scalar);
    let mut parts = parts.to_vec();
    if from.bits() != to.bits() {
        parts = parts.iter().map(|&part| builder.cast(CastOp::Bitcast, part, integer(from))).collect();
    }
    if from.bits() < to.bits() {
        parts = parts.chunks((to.bits() / from.bits()) as usize).map(|low| pack(builder, low, integer(to))).collect();
    } else if from.bits() > to.bits() {
        let cuts =
            parts.iter().flat_map(|&part| (0..from.bits()).step_by(to.bits() as usize).map(move |at| (part, at)));
        let cut = |(part, at): (Value, u32)| {
            let shifted = builder.binary_with(BinaryOp::LShr, part, at.into());
            builder.resize(shifted, integer(to), false)
        };
        parts = cuts.map(cut).collect();
    }
    parts.iter().map(|&part| builder.cast(CastOp::Bitcast, part, to)).collect()
}
