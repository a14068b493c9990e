//! Addresses, and atomic, masked, gathered and scattered accesses on targets that lack them.

use ferrocl_ir::BinaryOp::{self, Add, And, Or, Shl, Sub};
use ferrocl_ir::{Block, Condition, Edge, Op, Scalar, Slot, Type, UnaryOp, Value};

use super::expand::Expander;
use super::{Operation, constant_lanes};

/// No host has smaller pages.
const PAGE_BYTES: i64 = 4096;
/// The lanes whose mask is handled as the bits of one integer.
const RUN_LANES: u16 = 32;
/// A target's own masked accesses need whole registers.
const LEAST_REGISTER_BYTES: u32 = 16;

#[derive(Clone, Copy)]
enum Scratch {
    Data,
    Indices,
}

impl Expander<'_> {
    pub fn element(&mut self, pointer: Value, index: Value, scale: u8) -> Value {
        let index = self.resize(index, Scalar::I64, true);
        let bytes = if scale == 1 { index } else { self.binary_with(Shl, index, scale.ilog2().into()) };
        self.binary(Add, pointer, bytes)
    }

    /// A slot that is aligned more strictly than the stack lies somewhere in a larger one.
    pub fn aligned_slot_address(&mut self, slot: Slot) -> Option<Value> {
        let align = self.builder.function.slots[slot].align;
        (align > self.target.stack_alignment).then(|| {
            let start = self.builder.emit(Op::SlotAddress(slot), &[], Type::I64);
            let beyond = self.binary_with(Add, start, i64::from(align) - 1);
            self.binary_with(And, beyond, -i64::from(align))
        })
    }

    pub fn through_memory(&mut self, x: Value, to: Type) -> Value {
        let copy = self.spill(Scratch::Data, x);
        self.builder.load(to, copy)
    }

    pub fn compare_exchange_loop(&mut self, update: BinaryOp, pointer: Value, x: Value) -> Value {
        let (ty, attempt, done) = (self.ty(x), self.builder.add_block(), self.builder.add_block());
        let guess = self.builder.load(ty, pointer);
        self.builder.jump(Edge::new(attempt, &[guess]));

        self.builder.switch_to(attempt);
        let expected = self.builder.function.add_param(attempt, ty);
        let new = self.binary(update, expected, x);
        let old = self.builder.emit(Op::CompareExchange, &[pointer, expected, new], ty);
        let failed = self.compare(Condition::Ne, old, expected);
        self.builder.branch(failed, Edge::new(attempt, &[old]), done);
        self.builder.switch_to(done);
        old
    }

    pub fn masked_access(&mut self, op: &Op, args: &[Value], ty: Type) -> Option<Value> {
        let (pointer, mask) = (args[0], args[args.len() - 1]);
        let data = if ty == Type::VOID { self.ty(args[args.len() - 2]) } else { ty };
        let is_full = constant_lanes(self.builder.function, mask).is_some_and(|lanes| !lanes.contains(&0));
        let operation = Operation { op, from: data.scalar, to: data.scalar, vector: true, uniform_operand: is_full };
        let is_native = self.stays_vector(data)
            && data.bytes() >= LEAST_REGISTER_BYTES
            && (self.target.has)(self.target.cpu, &operation);
        let mask = (!is_full).then_some(mask);
        match (op, mask) {
            (Op::MaskedLoad, None) => return Some(self.builder.load(ty, pointer)),
            (Op::MaskedStore, None) => self.builder.store(pointer, args[1]),
            _ if is_native => return None,
            (Op::MaskedLoad, Some(mask)) => return Some(self.masked_load(pointer, mask, ty)),
            (Op::MaskedStore, Some(mask)) => self.masked_store(pointer, args[1], mask),
            (&Op::Gather { scale }, _) => return Some(self.gather(pointer, args[1], scale, mask, ty)),
            (&Op::Scatter { scale }, _) => self.scatter(pointer, args[1], scale, args[2], mask),
            _ => return None,
        }
        Some(self.builder.function.undef(Type::VOID))
    }

    /// One plain load: from the pointer if that cannot fault, and else from a copy of the active lanes.
    fn masked_load(&mut self, pointer: Value, mask: Value, ty: Type) -> Value {
        let (partial, by_lane, done) = (self.cold_block(), self.cold_block(), self.builder.add_block());
        let source = self.builder.function.add_param(done, Type::I64);
        let all = self.emit(Op::All, &[mask], Type::BOOL);
        self.builder.branch(all, Edge::new(done, &[pointer]), partial);

        self.builder.switch_to(partial);
        let in_page = self.binary_with(And, pointer, PAGE_BYTES - 1);
        let in_one_page = self.compare_with(Condition::SLe, in_page, PAGE_BYTES - i64::from(ty.bytes()));
        let any = self.emit(Op::Any, &[mask], Type::BOOL);
        let is_mapped = self.binary(And, any, in_one_page);
        self.builder.branch(is_mapped, Edge::new(done, &[pointer]), by_lane);

        self.builder.switch_to(by_lane);
        let copy = self.scratch(Scratch::Data, ty.bytes());
        self.copy_active_lanes(copy, pointer, mask, ty);
        self.builder.jump(Edge::new(done, &[copy]));

        self.builder.switch_to(done);
        self.builder.load(ty, source)
    }

    fn masked_store(&mut self, pointer: Value, x: Value, mask: Value) {
        let (whole, by_lane, done) = (self.builder.add_block(), self.cold_block(), self.builder.add_block());
        let all = self.emit(Op::All, &[mask], Type::BOOL);
        self.builder.branch(all, whole, by_lane);

        self.builder.switch_to(whole);
        self.builder.store(pointer, x);
        self.builder.jump(done);

        self.builder.switch_to(by_lane);
        let copy = self.spill(Scratch::Data, x);
        self.copy_active_lanes(pointer, copy, mask, self.ty(x));
        self.builder.jump(done);
        self.builder.switch_to(done);
    }

    fn copy_active_lanes(&mut self, to: Value, from: Value, mask: Value, ty: Type) {
        self.for_active_lanes(mask, |this, lane| {
            let x = this.load_lane(from, lane, ty);
            let address = this.element(to, lane, ty.scalar.bytes() as u8);
            this.builder.store(address, x);
        });
    }

    fn gather(&mut self, pointer: Value, indices: Value, scale: u8, mask: Option<Value>, ty: Type) -> Value {
        let mut result = self.builder.function.undef(ty);
        for first in (0..ty.lanes).step_by(RUN_LANES.into()) {
            let (mut pointer, mut indices) = (pointer, self.run(indices, first));
            if let Some(mask) = mask {
                let mask = self.run(mask, first);
                (pointer, indices) = self.harmless_addresses(pointer, indices, mask);
            }
            // A lane is loaded from the stack in one step, where taking it from a register costs two or three.
            let (index_type, spilled) = (self.ty(indices), self.spill(Scratch::Indices, indices));
            for lane in 0..index_type.lanes {
                let position = self.builder.int(Type::I64, lane.into());
                let index = self.load_lane(spilled, position, index_type);
                let address = self.element(pointer, index, scale);
                let x = self.builder.load(ty.lane(), address);
                result = if ty.is_vector() { self.builder.insert(result, first + lane, x) } else { x };
            }
        }
        result
    }

    /// Gives each inactive lane the first active lane's address or, if there is none, an address on the stack.
    fn harmless_addresses(&mut self, pointer: Value, indices: Value, mask: Value) -> (Value, Value) {
        let ty = self.ty(indices);
        let bits = self.emit(Op::MaskBits, &[mask], Type::I64);
        let or_last = self.binary_with(Or, bits, 1 << (ty.lanes - 1));
        let first_active = self.unary(UnaryOp::Ctz, or_last);
        let spilled = self.spill(Scratch::Indices, indices);
        let index = self.load_lane(spilled, first_active, ty);

        let (any, zero) = (self.compare_with(Condition::Ne, bits, 0), self.builder.int(ty.lane(), 0));
        let index = self.select(any, index, zero);
        let index = self.builder.splat(index, ty.lanes);
        (self.select(any, pointer, spilled), self.select(mask, indices, index))
    }

    fn scatter(&mut self, pointer: Value, indices: Value, scale: u8, x: Value, mask: Option<Value>) {
        let (index_type, ty) = (self.ty(indices), self.ty(x));
        let (indices, lanes) = (self.spill(Scratch::Indices, indices), self.spill(Scratch::Data, x));
        let store_lane = |this: &mut Self, lane| {
            let index = this.load_lane(indices, lane, index_type);
            let (address, x) = (this.element(pointer, index, scale), this.load_lane(lanes, lane, ty));
            this.builder.store(address, x);
        };
        match mask {
            Some(mask) => self.for_active_lanes(mask, store_lane),
            None => (0..ty.lanes).for_each(|lane| {
                let lane = self.builder.int(Type::I64, lane.into());
                store_lane(self, lane);
            }),
        }
    }

    /// Emits loops that visit the numbers of the active lanes in ascending order.
    fn for_active_lanes(&mut self, mask: Value, mut visit: impl FnMut(&mut Self, Value)) {
        for first in (0..self.ty(mask).lanes).step_by(RUN_LANES.into()) {
            let [body, done] = [(); 2].map(|()| self.builder.add_block());
            if self.cold.contains(self.builder.block) {
                self.cold.extend([body, done]);
            }
            let repeat_if_any = |this: &mut Self, bits| {
                let any = this.compare_with(Condition::Ne, bits, 0);
                this.builder.branch(any, Edge::new(body, &[bits]), done);
            };
            let run = self.run(mask, first);
            let bits = self.emit(Op::MaskBits, &[run], Type::I64);
            repeat_if_any(self, bits);

            self.builder.switch_to(body);
            let bits = self.builder.function.add_param(body, Type::I64);
            let lane = self.unary(UnaryOp::Ctz, bits);
            let lane = if first == 0 { lane } else { self.binary_with(Add, lane, first.into()) };
            visit(self, lane);
            let below = self.binary_with(Sub, bits, 1);
            let rest = self.binary(And, bits, below);
            repeat_if_any(self, rest);
            self.builder.switch_to(done);
        }
    }

    /// Up to `RUN_LANES` consecutive lanes of a vector.
    fn run(&mut self, vector: Value, first: u16) -> Value {
        let total = self.ty(vector).lanes;
        let lanes: Vec<u16> = (first..total).take(RUN_LANES.into()).collect();
        match *lanes {
            _ if total <= RUN_LANES => vector,
            [only] => self.builder.extract(vector, only),
            _ => self.builder.shuffle(vector, vector, &lanes),
        }
    }

    fn load_lane(&mut self, pointer: Value, lane: Value, ty: Type) -> Value {
        let address = self.element(pointer, lane, ty.scalar.bytes() as u8);
        self.builder.load(ty.lane(), address)
    }

    fn spill(&mut self, scratch: Scratch, x: Value) -> Value {
        let address = self.scratch(scratch, self.ty(x).bytes());
        self.builder.store(address, x);
        address
    }

    /// The address of at least this many bytes, and of room for any one lane.
    fn scratch(&mut self, scratch: Scratch, bytes: u32) -> Value {
        let function = &mut *self.builder.function;
        let align = self.target.stack_alignment;
        let slot = *self.scratch[scratch as usize].get_or_insert_with(|| function.add_slot(8, align));
        function.slots[slot].bytes = function.slots[slot].bytes.max(bytes.into());
        self.builder.emit(Op::SlotAddress(slot), &[], Type::I64)
    }

    fn cold_block(&mut self) -> Block {
        let block = self.builder.add_block();
        self.cold.insert(block);
        block
    }
}
