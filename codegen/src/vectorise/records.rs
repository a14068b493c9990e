//! Joins the accesses to the fields of a small record, of which each work-item has the next, into one access of a
//! vector. A bundle then moves the records whole and shuffles them, where each field would have been a gather.

use ferrocl_ir::{Block, Builder, CastOp, Function, Op, Scalar, Type, Value};
use rustc_hash::FxHashMap;

use super::control::Control;
use crate::analysis::alias::split_offset;
use crate::edit::{Rewrite, rewrite};

const MAX_FIELDS: i64 = 16;
/// Each access is compared with this many open records at most.
const MAX_OPEN: usize = 16;

const LOAD: Op = Op::Load { volatile: false };
const STORE: Op = Op::Store { volatile: false };

/// Accesses of one kind and size, at constant distances from one pointer, that nothing separates.
struct Record {
    base: Value,
    word: Scalar,
    /// The distance from one work-item's record to the next's, in words.
    length: i64,
    /// Each access with its offset in bytes, in the order of the program.
    accesses: Vec<(Value, i64)>,
}

/// Says whether anything was joined, which leaves `control` out of date.
pub fn run(function: &mut Function, control: &Control) -> bool {
    let records: Vec<Record> =
        control.nest.flow.order.iter().flat_map(|&block| find(function, control, block)).collect();
    if records.is_empty() {
        return false;
    }
    let members = records.iter().flat_map(|record| record.accesses.iter().map(move |&(access, _)| (access, record)));
    let members: FxHashMap<Value, &Record> = members.collect();
    let mut loaded = FxHashMap::default();
    rewrite(function, |builder, access| {
        let Some(record) = members.get(&access) else { return Rewrite::Keep };
        if *builder.function.op(access) == STORE {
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

fn find(function: &Function, control: &Control, block: Block) -> Vec<Record> {
    let (mut closed, mut loads, mut stores) = (Vec::new(), Vec::<Record>::new(), Vec::<Record>::new());
    for &instruction in &function.blocks[block].instructions {
        let op = function.op(instruction);
        if op.is_pure() {
            continue;
        }
        let field = Record::of(function, control, instruction);
        // Loads move up past loads, and stores move down past nothing but their own record's.
        if op.has_effect() || loads.len() > MAX_OPEN {
            closed.append(&mut loads);
        }
        let joins = |open: &Record| field.as_ref().is_some_and(|field| open.takes(field));
        if *op != STORE || !stores.iter().any(joins) {
            closed.append(&mut stores);
        }
        let open = if *op == STORE { &mut stores } else { &mut loads };
        match (open.iter().position(joins), field) {
            (Some(index), Some(field)) => open[index].accesses.extend(field.accesses),
            (_, field) => open.extend(field),
        }
    }
    closed.into_iter().chain(loads).chain(stores).filter(|record| record.pays(function)).collect()
}

impl Record {
    /// The record of which only this access is known.
    fn of(function: &Function, control: &Control, access: Value) -> Option<Self> {
        let ty = match (function.op(access), function.args(access)) {
            (&LOAD, _) => function.ty(access),
            (&STORE, &[_, value]) => function.ty(value),
            _ => return None,
        };
        let word = Scalar::int(ty.scalar.bits()).filter(|_| !ty.is_vector() && !ty.scalar.is_pointer())?;
        let pointer = function.args(access)[0];
        let (stride, bytes) = (control.shapes[pointer].stride()?, i64::from(word.bytes()));
        let (base, offset) = split_offset(function, pointer);
        let is_small = stride % bytes == 0 && (2..=MAX_FIELDS).contains(&(stride / bytes));
        let is_near = offset % bytes == 0 && i32::try_from(offset).is_ok();
        (is_small && is_near).then(|| Self { base, word, length: stride / bytes, accesses: vec![(access, offset)] })
    }

    fn takes(&self, field: &Self) -> bool {
        let offset = field.accesses[0].1;
        let fits = |&(_, other): &(Value, i64)| other != offset && (other - offset).abs() < self.length * self.bytes();
        (self.base, self.word) == (field.base, field.word) && self.accesses.iter().all(fits)
    }

    /// A store must cover the record, and a load enough of it to be worth the shuffles.
    fn pays(&self, function: &Function) -> bool {
        let count = self.accesses.len() as i64;
        match *function.op(self.accesses[0].0) {
            STORE => count == self.length,
            _ => count > 1 && 2 * i64::from(self.vector().lanes) > self.length,
        }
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
