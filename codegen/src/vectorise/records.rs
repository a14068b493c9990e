//! Joins a work-item's accesses to neighbouring fields into one access of a vector.
//!
//! A bundle then moves the records whole and shuffles them, where each field would have been a gather or a scatter.
//! Loads move up to the first of their record and stores down to the last, but past nothing that may overlap them.
//! A short conditional part may lie between them.
//!
//! ```text
//! x = load p                       both: i32x2 = load p
//! y = load p + 4                   x = extract.0 both;  y = extract.1 both
//! ```

use std::ops::Range;

use ferrocl_ir::{Builder, CastOp, Function, Op, Scalar, Type, Value};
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
use crate::analysis::stretches::{self, Stretch};
use crate::edit::{Rewrite, rewrite};

const MAX_WORDS: i64 = 16;
/// In bytes. A longer vector is moved well enough alone.
const LARGEST_FIELD: u32 = 16;
/// Each access is compared with this many open records at most.
const MAX_OPEN: usize = 24;
/// A load moves up past this many stores at most.
const MAX_PASSED: usize = 48;

/// An access, and the words that it covers from its record's pointer on.
#[derive(Clone, Copy)]
struct Field {
    access: Value,
    start: i64,
    end: i64,
}

/// Accesses of one kind, in words of one size, at constant distances from one pointer.
struct Record {
    base: Value,
    word: Scalar,
    is_store: bool,
    /// The distance from one work-item's record to the next's in words, if it is small.
    length: Option<i64>,
    /// In the order of the program.
    fields: Vec<Field>,
    /// For loads, the stores since the first.
    passed: Vec<Location>,
}

/// Says whether anything was joined, which leaves `control` out of date.
pub fn run(function: &mut Function, control: &Control, points_to: &PointsTo) -> bool {
    let likely = control.likely_strides(function);
    let field_of = |access| Record::of(function, &control.shapes, &likely, access);
    let stretches = stretches::find(function, &control.nest.flow);
    let records = Vec::from_iter(stretches.iter().flat_map(|stretch| find(function, points_to, stretch, field_of)));
    if records.is_empty() {
        return false;
    }
    let members = records.iter().flat_map(|record| record.fields.iter().map(move |field| (field.access, record)));
    let members: FxHashMap<Value, &Record> = members.collect();
    let mut loaded = FxHashMap::default();
    rewrite(function, |builder, access| {
        let Some(record) = members.get(&access) else { return Rewrite::Keep };
        if record.is_store {
            if record.fields.last().is_some_and(|last| last.access == access) {
                record.store(builder);
            }
            return Rewrite::Remove;
        }
        let whole = *loaded.entry(record.fields[0].access).or_insert_with(|| record.load(builder));
        Rewrite::Replace(record.take(builder, whole, access))
    });
    true
}

fn find(
    function: &Function,
    points_to: &PointsTo,
    stretch: &Stretch,
    field_of: impl Fn(Value) -> Option<Record>,
) -> Vec<Record> {
    let (mut closed, mut open) = (Vec::new(), Vec::<Record>::new());
    let instructions = stretch.iter().flat_map(|&(block, always_runs)| {
        function.blocks[block].instructions.iter().map(move |&instruction| (instruction, always_runs))
    });
    for (instruction, always_runs) in instructions.filter(|&(it, _)| !function.op(it).is_pure()) {
        let writes = Writes::of(function, instruction, Some(points_to));
        if matches!(writes, Writes::Anything) || matches!(function.op(instruction), Op::Copy { .. }) {
            closed.append(&mut open);
            continue;
        }
        let location = Location::of(function, instruction, Some(points_to));
        let overlaps = |field: &Field| Location::of(function, field.access, Some(points_to)).may_overlap(location);
        let is_stopped = |record: &mut Record| {
            record.is_store && record.fields.iter().any(overlaps) || record.passed.len() > MAX_PASSED
        };
        closed.extend(open.extract_if(.., is_stopped));
        if let Writes::To(written) = writes {
            open.iter_mut().filter(|record| !record.is_store).for_each(|record| record.passed.push(written));
        }

        let Some(single) = field_of(instruction).filter(|_| always_runs) else { continue };
        let can_move = |record: &Record| record.passed.iter().all(|written| !written.may_overlap(location));
        match open.iter_mut().rev().find(|record| record.takes(&single) && can_move(record)) {
            Some(record) if record.is_store => {
                // Its earlier stores sink to here, past the loads that have been opened since.
                let sunk = Vec::from_iter(
                    record.fields.iter().map(|store| Location::of(function, store.access, Some(points_to))),
                );
                record.fields.extend(single.fields);
                for loads in open.iter_mut().filter(|record| !record.is_store) {
                    let unseen = Vec::from_iter(sunk.iter().filter(|it| !loads.passed.contains(it)).copied());
                    loads.passed.extend(unseen);
                }
            }
            Some(record) => record.fields.extend(single.fields),
            None => open.push(single),
        }
        closed.extend(open.drain(..open.len().saturating_sub(MAX_OPEN)));
    }
    closed.into_iter().chain(open).filter(Record::pays).collect()
}

impl Record {
    /// The record of which only this access is known.
    fn of(function: &Function, shapes: &Shapes, likely: &LikelyStrides, access: Value) -> Option<Self> {
        let (ty, is_store) = (accessed_type(function, access)?, function.op(access).has_effect());
        let word = Scalar::int(ty.scalar.bits()).filter(|_| ty.bytes() <= LARGEST_FIELD && !ty.scalar.is_pointer())?;
        let pointer = function.args(access)[0];
        let ((base, offset), bytes) = (split_offset(function, pointer), i64::from(word.bytes()));
        let stride = shapes[pointer].stride_in_rows().or(likely[pointer]);
        // Lanes that are neighbours are better served one field at a time.
        if stride.is_some_and(|stride| stride.abs() <= ty.bytes().into()) {
            return None;
        }
        let length = stride.filter(|it| it % bytes == 0).map(|it| it / bytes).filter(|it| (2..=MAX_WORDS).contains(it));
        let is_near = offset % bytes == 0 && i32::try_from(offset).is_ok();
        let field = Field { access, start: offset / bytes, end: offset / bytes + i64::from(ty.lanes) };
        is_near.then(|| Self { base, word, is_store, length, fields: vec![field], passed: Vec::new() })
    }

    fn takes(&self, single: &Self) -> bool {
        let (new, span) = (single.fields[0], self.length.unwrap_or(MAX_WORDS));
        let fits = |old: &Field| {
            (old.end <= new.start || new.end <= old.start) && old.end.max(new.end) - old.start.min(new.start) <= span
        };
        (self.base, self.word, self.is_store) == (single.base, single.word, single.is_store)
            && self.fields.iter().all(fits)
    }

    /// A store must leave no gap, and either must take fewer steps than its fields would.
    fn pays(&self) -> bool {
        let ty = self.vector();
        let used: u64 = self.fields.iter().flat_map(|field| self.positions(field)).map(|position| 1 << position).sum();
        if self.fields.len() == 1 || self.is_store && used.count_ones() != ty.lanes.into() {
            return false;
        }
        let alone = |field| Piece::cover(ty.with_lanes(self.positions(field).len() as u16), u64::MAX).len();
        self.length.is_some_and(|length| is_shuffled(length * self.bytes(), ty, self.is_store))
            || Piece::cover(ty, used).len() < self.fields.iter().map(alone).sum()
    }

    fn bytes(&self) -> i64 {
        self.word.bytes().into()
    }

    fn start(&self) -> i64 {
        self.fields.iter().map(|field| field.start).min().expect("a record has a field")
    }

    fn positions(&self, field: &Field) -> Range<u16> {
        (field.start - self.start()) as u16..(field.end - self.start()) as u16
    }

    /// From the first word that is accessed to the last.
    fn vector(&self) -> Type {
        Type::new(self.word, self.fields.iter().map(|field| self.positions(field).end).fold(0, u16::max))
    }

    fn load(&self, builder: &mut Builder) -> Value {
        let start = builder.offset(self.base, self.start() * self.bytes());
        builder.load(self.vector(), start)
    }

    /// What one of the loads gives.
    fn take(&self, builder: &mut Builder, whole: Value, load: Value) -> Value {
        let field = self.fields.iter().find(|field| field.access == load).expect("it is a member");
        let words = Vec::from_iter(self.positions(field).map(|position| builder.extract(whole, position)));
        let words = builder.build(&words);
        builder.cast(CastOp::Bitcast, words, builder.ty(load).scalar)
    }

    fn store(&self, builder: &mut Builder) {
        let (mut fields, mut words) = (self.fields.clone(), Vec::new());
        fields.sort_by_key(|field| field.start);
        for field in fields {
            let value = builder.function.args(field.access)[1];
            let value = builder.cast(CastOp::Bitcast, value, self.word);
            words.extend((0..builder.ty(value).lanes).map(|lane| builder.extract(value, lane)));
        }
        let (start, whole) = (builder.offset(self.base, self.start() * self.bytes()), builder.build(&words));
        builder.store(start, whole);
    }
}
