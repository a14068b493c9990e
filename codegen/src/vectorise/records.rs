//! Joins a work-item's accesses to neighbouring fields into one access of a vector.
//!
//! A bundle then moves the records whole and shuffles them, where each field would have been a gather or a scatter.
//! Loads move up to the first of their record and stores down to the last, but past nothing that may overlap them.
//!
//! ```text
//! x = load p                       both: i32x2 = load p
//! y = load p + 4                   x = extract.0 both;  y = extract.1 both
//! ```

use ferrocl_ir::{Block, Builder, CastOp, Function, Op, Scalar, Type, Value};
use rustc_hash::FxHashMap;

use super::control::Control;
use super::gather::Piece;
use super::likely::LikelyStrides;
use super::memory::is_shuffled;
use super::shape::Shapes;
use crate::analysis::alias::{Location, Writes};
use crate::analysis::points_to::PointsTo;
use crate::analysis::slots::accessed_type;
use crate::analysis::split_offset;
use crate::edit::{Rewrite, rewrite};

const MAX_FIELDS: i64 = 16;
/// Each access is compared with this many open records at most.
const MAX_OPEN: usize = 24;
/// A load moves up past this many stores at most.
const MAX_PASSED: usize = 48;

/// Accesses of one kind and size, at constant distances from one pointer.
struct Record {
    base: Value,
    word: Scalar,
    is_store: bool,
    /// The distance from one work-item's record to the next's in words, if it is small.
    length: Option<i64>,
    /// Each access with its offset in bytes, in the order of the program.
    accesses: Vec<(Value, i64)>,
    /// For loads, the stores since the first.
    passed: Vec<Location>,
}

/// Says whether anything was joined, which leaves `control` out of date.
pub fn run(function: &mut Function, control: &Control, points_to: &PointsTo) -> bool {
    let likely = control.likely_strides(function);
    let field_of = |access| Record::of(function, &control.shapes, &likely, access);
    let records =
        Vec::from_iter(control.nest.flow.order.iter().flat_map(|&block| find(function, points_to, block, field_of)));
    if records.is_empty() {
        return false;
    }
    let members = records.iter().flat_map(|record| record.accesses.iter().map(move |&(access, _)| (access, record)));
    let members: FxHashMap<Value, &Record> = members.collect();
    let mut loaded = FxHashMap::default();
    rewrite(function, |builder, access| {
        let Some(record) = members.get(&access) else { return Rewrite::Keep };
        if record.is_store {
            if record.accesses.last().is_some_and(|&(last, _)| last == access) {
                record.store(builder);
            }
            return Rewrite::Remove;
        }
        let whole = *loaded.entry(record.accesses[0].0).or_insert_with(|| record.load(builder));
        let field = builder.extract(whole, record.position(access));
        Rewrite::Replace(builder.cast(CastOp::Bitcast, field, builder.ty(access).scalar))
    });
    true
}

fn find(
    function: &Function,
    points_to: &PointsTo,
    block: Block,
    field_of: impl Fn(Value) -> Option<Record>,
) -> Vec<Record> {
    let (mut closed, mut open) = (Vec::new(), Vec::<Record>::new());
    for &instruction in function.blocks[block].instructions.iter().filter(|&&it| !function.op(it).is_pure()) {
        let writes = Writes::of(function, instruction, Some(points_to));
        if matches!(writes, Writes::Anything) || matches!(function.op(instruction), Op::Copy { .. }) {
            closed.append(&mut open);
            continue;
        }
        let location = Location::of(function, instruction, Some(points_to));
        let overlaps =
            |&(access, _): &(Value, i64)| Location::of(function, access, Some(points_to)).may_overlap(location);
        let is_stopped = |record: &mut Record| {
            record.is_store && record.accesses.iter().any(overlaps) || record.passed.len() > MAX_PASSED
        };
        closed.extend(open.extract_if(.., is_stopped));
        if let Writes::To(written) = writes {
            open.iter_mut().filter(|record| !record.is_store).for_each(|record| record.passed.push(written));
        }

        let Some(field) = field_of(instruction) else { continue };
        let can_move = |record: &Record| record.passed.iter().all(|written| !written.may_overlap(location));
        match open.iter_mut().rev().find(|record| record.takes(&field) && can_move(record)) {
            Some(record) if record.is_store => {
                // Its earlier stores sink to here, past the loads that have been opened since.
                let sunk = Vec::from_iter(
                    record.accesses.iter().map(|&(store, _)| Location::of(function, store, Some(points_to))),
                );
                record.accesses.extend(field.accesses);
                for loads in open.iter_mut().filter(|record| !record.is_store) {
                    let unseen = Vec::from_iter(sunk.iter().filter(|it| !loads.passed.contains(it)).copied());
                    loads.passed.extend(unseen);
                }
            }
            Some(record) => record.accesses.extend(field.accesses),
            None => open.push(field),
        }
        closed.extend(open.drain(..open.len().saturating_sub(MAX_OPEN)));
    }
    closed.into_iter().chain(open).filter(Record::pays).collect()
}

impl Record {
    /// The record of which only this access is known.
    fn of(function: &Function, shapes: &Shapes, likely: &LikelyStrides, access: Value) -> Option<Self> {
        let (ty, is_store) = (accessed_type(function, access)?, function.op(access).has_effect());
        let word = Scalar::int(ty.scalar.bits()).filter(|_| !ty.is_vector() && !ty.scalar.is_pointer())?;
        let pointer = function.args(access)[0];
        let ((base, offset), bytes) = (split_offset(function, pointer), i64::from(word.bytes()));
        let stride = shapes[pointer].stride_in_rows().or(likely[pointer]);
        // Lanes that are neighbours are better served one field at a time.
        if stride.is_some_and(|stride| stride.abs() <= bytes) {
            return None;
        }
        let length =
            stride.filter(|it| it % bytes == 0).map(|it| it / bytes).filter(|it| (2..=MAX_FIELDS).contains(it));
        let is_near = offset % bytes == 0 && i32::try_from(offset).is_ok();
        is_near.then(|| Self { base, word, is_store, length, accesses: vec![(access, offset)], passed: Vec::new() })
    }

    fn takes(&self, field: &Self) -> bool {
        let (offset, span) = (field.accesses[0].1, self.length.unwrap_or(MAX_FIELDS) * self.bytes());
        let fits = |&(_, other): &(Value, i64)| other != offset && (other - offset).abs() < span;
        (self.base, self.word, self.is_store) == (field.base, field.word, field.is_store)
            && self.accesses.iter().all(fits)
    }

    /// A store must leave no gap, and either must take fewer steps than its fields would.
    fn pays(&self) -> bool {
        let (count, ty) = (self.accesses.len(), self.vector());
        if count == 1 || self.is_store && count != usize::from(ty.lanes) {
            return false;
        }
        let used = self.accesses.iter().map(|&(access, _)| 1 << self.position(access)).sum();
        self.length.is_some_and(|length| is_shuffled(length * self.bytes(), ty, self.is_store))
            || Piece::cover(ty, used).len() < count
    }

    fn bytes(&self) -> i64 {
        self.word.bytes().into()
    }

    fn start(&self) -> i64 {
        self.accesses.iter().map(|&(_, offset)| offset).min().expect("a record has an access")
    }

    fn position(&self, access: Value) -> u16 {
        let &(_, offset) = self.accesses.iter().find(|&&(member, _)| member == access).expect("it is a member");
        ((offset - self.start()) / self.bytes()) as u16
    }

    /// From the first field that is accessed to the last.
    fn vector(&self) -> Type {
        let last = self.accesses.iter().map(|&(access, _)| self.position(access)).max();
        Type::new(self.word, last.map_or(0, |last| last + 1))
    }

    fn load(&self, builder: &mut Builder) -> Value {
        let start = builder.offset(self.base, self.start());
        builder.load(self.vector(), start)
    }

    fn store(&self, builder: &mut Builder) {
        let mut stores = self.accesses.clone();
        stores.sort_by_key(|&(_, offset)| offset);
        let field = |&(store, _): &(Value, i64)| {
            let value = builder.function.args(store)[1];
            builder.cast(CastOp::Bitcast, value, self.word)
        };
        let fields: Vec<Value> = stores.iter().map(field).collect();
        let (start, whole) = (builder.offset(self.base, self.start()), builder.build(&fields));
        builder.store(start, whole);
    }
}
