//! Identities of operations that move lanes.

use ferrocl_ir::{CastOp, Function, Op, Type, Value};

use crate::optimise::simplify::Folder;

pub fn simpler(folder: &mut Folder, op: &Op, args: &[Value], ty: Type) -> Option<Value> {
    match (op, args) {
        (Op::Splat, &[x]) => match *folder.function.op(x) {
            Op::Const(bits) => Some(folder.function.constant(ty, bits)),
            Op::Undef => Some(folder.function.undef(ty)),
            _ => None,
        },
        (Op::Build, _) => build(folder, args, ty),
        (&Op::Extract(lane), &[vector]) => extract(folder, vector, lane),
        (&Op::Insert(lane), &[vector, x]) => {
            let mut lanes = (0..ty.lanes).map(|lane| listed_lane(folder, vector, lane)).collect::<Option<Vec<_>>>()?;
            lanes[usize::from(lane)] = x;
            Some(folder.emit(Op::Build, &lanes, ty))
        }
        (Op::Shuffle(lanes), &[x, y]) => shuffle(folder, x, y, lanes, ty),
        (Op::Any | Op::All, &[mask]) if matches!(folder.function.op(mask), Op::Const(_) | Op::Splat) => {
            listed_lane(folder, mask, 0)
        }
        (Op::Any | Op::All | Op::MaskBits, &[mask]) => {
            let bits = constant_mask(folder, mask)?;
            let result = match op {
                Op::Any => (bits != 0).into(),
                Op::All => (bits.count_ones() == folder.ty(mask).lanes.into()).into(),
                _ => bits,
            };
            Some(folder.function.constant(ty, result))
        }
        _ => None,
    }
}

/// A bit for each lane, if all are known.
fn constant_mask(folder: &mut Folder, mask: Value) -> Option<u64> {
    let lanes = Some(folder.ty(mask).lanes).filter(|&lanes| u32::from(lanes) <= u64::BITS)?;
    (0..lanes).try_fold(0, |bits, lane| {
        let listed = listed_lane(folder, mask, lane)?;
        Some(bits | folder.constant_of(listed)? << lane)
    })
}

/// A lane of a vector that was made from scalars.
fn listed_lane(folder: &mut Folder, vector: Value, lane: u16) -> Option<Value> {
    let ty = folder.ty(vector).lane();
    match *folder.function.op(vector) {
        Op::Const(bits) => Some(folder.function.constant(ty, bits)),
        Op::Undef => Some(folder.function.undef(ty)),
        Op::Splat => Some(folder.function.args(vector)[0]),
        Op::Build => Some(folder.function.args(vector)[usize::from(lane)]),
        _ => None,
    }
}

fn build(folder: &mut Folder, lanes: &[Value], ty: Type) -> Option<Value> {
    if lanes.iter().all(|&lane| lane == lanes[0]) {
        return Some(folder.emit(Op::Splat, &lanes[..1], ty));
    }
    let function = &*folder.function;
    let source = *function.args(lanes[0]).first()?;
    let index = |&lane: &Value| match *function.op(lane) {
        Op::Extract(index) if function.args(lane)[0] == source => Some(index),
        _ => None,
    };
    let indices = lanes.iter().map(index).collect::<Option<_>>()?;
    Some(folder.emit(Op::Shuffle(indices), &[source, source], ty))
}

fn extract(folder: &mut Folder, mut vector: Value, mut lane: u16) -> Option<Value> {
    const STEPS: usize = 32;
    let (original, ty) = (vector, folder.ty(vector).lane());
    for _ in 0..STEPS {
        if let Some(listed) = listed_lane(folder, vector, lane) {
            return Some(listed);
        }
        match (folder.function.op(vector), folder.function.args(vector)) {
            (&Op::Insert(at), &[_, inserted]) if at == lane => return Some(inserted),
            (Op::Insert(_), &[older, _]) => vector = older,
            (Op::Shuffle(indices), sources) => {
                let (index, lanes) = (indices[usize::from(lane)], folder.ty(sources[0]).lanes);
                (vector, lane) = (sources[usize::from(index / lanes)], index % lanes);
            }
            (Op::Cast(CastOp::Bitcast), &[source])
                if folder.ty(source).lanes == folder.ty(vector).lanes && *folder.function.op(source) == Op::Build =>
            {
                let bits = folder.function.args(source)[usize::from(lane)];
                return Some(folder.cast(CastOp::Bitcast, bits, ty.scalar));
            }
            _ => break,
        }
    }
    // A longer chain is left alone, so that folding never recurses with its length.
    let is_settled = !matches!(folder.function.op(vector), Op::Insert(_) | Op::Shuffle(_));
    (vector != original && is_settled).then(|| folder.emit(Op::Extract(lane), &[vector], ty))
}

fn shuffle(folder: &mut Folder, x: Value, y: Value, indices: &[u16], ty: Type) -> Option<Value> {
    let lanes = folder.ty(x).lanes;
    for (first, whole) in [(0, x), (lanes, y)] {
        if indices.iter().copied().eq(first..first + lanes) {
            return Some(whole);
        }
    }
    if let Some(original) = undone(folder.function, [x, y], indices, ty) {
        return Some(original);
    }
    // Only constants and splats are worth rebuilding: a shuffle beats inserting lanes one by one.
    let source = |index: u16| if index < lanes { x } else { y };
    let picked = indices.iter().map(|&index| listed_lane(folder, source(index), index % lanes));
    let picked = picked.collect::<Option<Vec<_>>>()?;
    let is_cheap = picked.len() <= usize::from(lanes)
        || picked.iter().all(|&lane| lane == picked[0])
        || picked.iter().all(|&lane| folder.function.op(lane).is_constant());
    is_cheap.then(|| folder.emit(Op::Build, &picked, ty))
}

/// The vector that a shuffle puts together again, as when a copy takes records apart only to store them whole.
fn undone(function: &Function, operands: [Value; 2], indices: &[u16], ty: Type) -> Option<Value> {
    const STEPS: usize = 16;
    let pick = |operands: &[Value], index: u16| {
        let lanes = function.ty(operands[0]).lanes;
        (operands[usize::from(index / lanes)], index % lanes)
    };
    let further = |&(vector, lane): &(Value, u16)| match function.op(vector) {
        Op::Shuffle(indices) => Some(pick(function.args(vector), indices[usize::from(lane)])),
        _ => None,
    };
    let ancestors = |index: u16| std::iter::successors(Some(pick(&operands, index)), further).take(STEPS);
    let (original, _) =
        ancestors(indices[0]).filter(|&(vector, lane)| lane == 0 && function.ty(vector) == ty).last()?;
    let mut lanes = indices.iter().zip(0..);
    lanes.all(|(&index, lane)| ancestors(index).any(|source| source == (original, lane))).then_some(original)
}
