//! A table of what is still to be added at some addresses.
//!
//! An address's low bits choose its entry, and the first one to come keeps that. A few clashes show that there are too
//! many for most to come again, and the table then takes no more. So an addition that it cannot help costs only two
//! predictable branches more than it did. The entries in use are listed, so that emptying the table need not search it.

use ferrocl_ir::{AtomicOp, BinaryOp, Builder, Condition, Op, Order, Scalar, Space, Type, Value};

use crate::edit::loops::repeat;

const ENTRIES: i64 = 4096;
const MAX_CLASHES: i64 = 16;
/// Where each part begins. A free entry's owner is null.
const OWNERS: i64 = 0;
const USED_COUNT: i64 = OWNERS + 8 * ENTRIES;
const CLASHES: i64 = USED_COUNT + 8;
const USED: i64 = USED_COUNT + 64;
const SUMS: i64 = USED + 2 * ENTRIES;

#[derive(Clone, Copy)]
pub struct SumTable {
    pub address: Value,
    /// That of the sums.
    pub ty: Type,
}

impl SumTable {
    pub const ADDRESS: Type = Type::pointer(Space::Private);
    /// In whole pages, so that what follows it stays aligned.
    pub const BYTES: usize = ((SUMS + 8 * ENTRIES) as usize).next_multiple_of(4096);
    const OWNER: Type = Type::pointer(Space::Global);

    pub fn empty(builder: &mut Builder, address: Value, ty: Type) -> Self {
        builder.emit(Op::Zero { bytes: USED as u64 }, &[address], Type::VOID);
        Self { address, ty }
    }

    pub fn add(self, builder: &mut Builder, pointer: Value, operand: Value) {
        let [owned, other, open, free, taken, direct, done] = [(); 7].map(|()| builder.add_block());
        let bits = builder.bitcast(pointer, Type::I64);
        let element = builder.binary_with(BinaryOp::LShr, bits, self.ty.bytes().ilog2().into());
        let entry = builder.binary_with(BinaryOp::And, element, ENTRIES - 1);
        let [owner_place, sum_place] = self.places_of(builder, entry);
        let owner = builder.load(Type::I64, owner_place);
        let is_owned = builder.compare(Condition::Eq, owner, bits);
        builder.branch(is_owned, owned, other);

        builder.switch_to(owned);
        let sum = builder.load(self.ty, sum_place);
        let sum = builder.binary(BinaryOp::Add, sum, operand);
        builder.store(sum_place, sum);
        builder.jump(done);

        builder.switch_to(other);
        let (clashes_place, clashes) = self.counter(builder, CLASHES);
        let is_open = builder.compare_with(Condition::ULt, clashes, MAX_CLASHES);
        builder.branch(is_open, open, direct);

        builder.switch_to(open);
        let is_free = builder.compare_with(Condition::Eq, owner, 0);
        builder.branch(is_free, free, taken);

        builder.switch_to(free);
        builder.store(owner_place, bits);
        builder.store(sum_place, operand);
        self.list_as_used(builder, entry);
        builder.jump(done);

        builder.switch_to(taken);
        let clashes = builder.binary_with(BinaryOp::Add, clashes, 1);
        builder.store(clashes_place, clashes);
        builder.jump(direct);

        builder.switch_to(direct);
        add_to_memory(builder, pointer, operand);
        builder.jump(done);
        builder.switch_to(done);
    }

    /// Adds each sum to its owner, and leaves the table empty.
    pub fn apply(self, builder: &mut Builder) {
        let (some, done, zero) = (builder.add_block(), builder.add_block(), builder.int(Type::I64, 0));
        let (count_place, count) = self.counter(builder, USED_COUNT);
        let is_empty = builder.compare(Condition::Eq, count, zero);
        builder.branch(is_empty, done, some);

        builder.switch_to(some);
        for place in [count_place, builder.offset(self.address, CLASHES)] {
            builder.store(place, zero);
        }
        repeat(builder, count, 1, |builder, position| {
            let listed = self.place(builder, USED, position, Type::I16);
            let entry = builder.load(Type::I16, listed);
            let entry = builder.resize(entry, Scalar::I64, false);
            let [owner_place, sum_place] = self.places_of(builder, entry);
            let (owner, sum) = (builder.load(Self::OWNER, owner_place), builder.load(self.ty, sum_place));
            builder.store(owner_place, zero);
            add_to_memory(builder, owner, sum);
        });
        builder.jump(done);
        builder.switch_to(done);
    }

    fn list_as_used(self, builder: &mut Builder, entry: Value) {
        let (count_place, count) = self.counter(builder, USED_COUNT);
        let (end, entry) = (self.place(builder, USED, count, Type::I16), builder.resize(entry, Scalar::I16, false));
        builder.store(end, entry);
        let count = builder.binary_with(BinaryOp::Add, count, 1);
        builder.store(count_place, count);
    }

    /// Its place and its value.
    fn counter(self, builder: &mut Builder, part: i64) -> (Value, Value) {
        let place = builder.offset(self.address, part);
        (place, builder.load(Type::I64, place))
    }

    /// Those of an entry's owner and sum.
    fn places_of(self, builder: &mut Builder, entry: Value) -> [Value; 2] {
        [(OWNERS, Self::OWNER), (SUMS, self.ty)].map(|(part, ty)| self.place(builder, part, entry, ty))
    }

    fn place(self, builder: &mut Builder, part: i64, index: Value, ty: Type) -> Value {
        let within = builder.binary_with(BinaryOp::Mul, index, ty.bytes().into());
        let element = builder.ptr_add(self.address, within);
        builder.offset(element, part)
    }
}

/// A group that merges its own counts into those of all has mostly zeros to add.
fn add_to_memory(builder: &mut Builder, pointer: Value, operand: Value) {
    let (needed, done) = (builder.add_block(), builder.add_block());
    let is_zero = builder.compare_with(Condition::Eq, operand, 0);
    builder.branch(is_zero, done, needed);
    builder.switch_to(needed);
    builder.emit(Op::Atomic(AtomicOp::Add, Order::Relaxed), &[pointer, operand], builder.ty(operand));
    builder.jump(done);
    builder.switch_to(done);
}
