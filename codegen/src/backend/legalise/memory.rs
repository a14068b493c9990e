//! Addresses, and atomic, masked, gathered and scattered accesses on targets that lack them.

use ferrocl_ir::BinaryOp::{self, Add, And, Or, SMax, SMin, Shl, Sub, UMax, UMin};
use ferrocl_ir::{Block, Condition, Edge, Op, Order, Scalar, Slot, Type, UnaryOp, Value};

use super::expand::Expander;
use super::{Operation, constant_lanes};
use crate::abi::ARENA_MARGIN;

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

    pub fn compare_exchange_loop(&mut self, update: BinaryOp, order: Order, pointer: Value, x: Value) -> Value {
        let (ty, attempt, done) = (self.ty(x), self.builder.add_block(), self.builder.add_block());
        let guess = self.builder.emit(Op::Load { volatile: true }, &[pointer], ty);
        self.builder.jump(Edge::new(attempt, &[guess]));

        self.builder.switch_to(attempt);
        let expected = self.builder.function.add_param(attempt, ty);
        let new = self.binary(update, expected, x);
        // An extreme or a flag seldom changes, and a load leaves its cache line with all the threads that read it.
        if order == Order::Relaxed && matches!(update, SMin | SMax | UMin | UMax | And | Or) {
            let (changes, exchange) = (self.compare(Condition::Ne, new, expected), self.builder.add_block());
            self.builder.branch(changes, exchange, done);
            self.builder.switch_to(exchange);
        }
        let old = self.builder.emit(Op::CompareExchange, &[pointer, expected, new], ty);
        let failed = self.compare(Condition::Ne, old, expected);
        self.builder.branch(failed, Edge::new(attempt, &[old]), done);
        self.builder.switch_to(done);
        expected
    }

    pub fn masked_access(&mut self, op: &Op, args: &[Value], ty: Type) -> Option<Value> {
        let (pointer, mask) = (args[0], args[args.len() - 1]);
        let data = if ty == Type::VOID { self.ty(args[args.len() - 2]) } else { ty };
        let is_full = constant_lanes(self.builder.function, mask).is_some_and(|lanes| !lanes.contains(&0));
        let operation = Operation { op, from: data.scalar, to: data.scalar, vector: true, uniform_operand: is_full };
        let is_indexed = matches!(op, Op::Gather { .. } | Op::Scatter { .. });
        // Plain accesses at known offsets take half the time of a gather or scatter, or less.
        let has_known_offsets = is_indexed && is_full && constant_lanes(self.builder.function, args[1]).is_some();
        let is_native = self.stays_vector(data)
            && data.bytes() >= LEAST_REGISTER_BYTES
            && !has_known_offsets
            && (self.target.has)(self.target.cpu, &operation);
        let mask = (!is_full).then_some(mask);
        match (op, mask) {
            (Op::MaskedLoad, None) => return Some(self.builder.load(ty, pointer)),
            (Op::MaskedStore, None) => self.builder.store(pointer, args[1]),
            // A store under a mask of integers can take ten times as long as a plain one.
            (Op::MaskedStore, Some(mask)) if is_native && !self.target.mask_registers => {
                let partial = self.builder.add_block();
                self.store_if_all(pointer, args[1], mask, partial, |this| {
                    this.builder.emit(Op::MaskedStore, args, Type::VOID);
                });
            }
            _ if is_native => return None,
            (Op::MaskedLoad, Some(mask)) => return Some(self.masked_load(pointer, mask, ty)),
            (Op::MaskedStore, Some(mask)) => {
                let partial = self.cold_block();
                self.store_if_all(pointer, args[1], mask, partial, |this| {
                    let copy = this.spill(Scratch::Data, args[1]);
                    this.copy_active_lanes(pointer, copy, mask, data);
                });
            }
            (&Op::Gather { scale }, _) => return Some(self.gather(pointer, args[1], scale, mask, ty)),
            (&Op::Scatter { scale }, _) => self.scatter(pointer, args[1], scale, args[2], mask),
            _ => return None,
        }
        Some(self.builder.function.undef(Type::VOID))
    }

    /// A masked store to local or private memory, on a target without mask registers. No other thread uses that memory
    /// or its margins, so the inactive lanes may be written with what they hold. This must follow every pass that
    /// tells objects apart, as those lanes may lie in another.
    pub fn blended_store(&mut self, args: &[Value]) -> Option<Value> {
        let (&[pointer, x, mask], false) = (args, self.target.mask_registers) else { return None };
        let ty = self.ty(x);
        let is_partial = constant_lanes(self.builder.function, mask).is_none_or(|lanes| lanes.contains(&0));
        (is_partial && self.stays_vector(ty) && ty.bytes() as usize <= ARENA_MARGIN).then_some(())?;
        let [some, done] = [(); 2].map(|()| self.builder.add_block());
        let any = self.emit(Op::Any, &[mask], Type::BOOL);
        self.builder.branch(any, some, done);

        self.builder.switch_to(some);
        let old = self.builder.load(ty, pointer);
        let new = self.select(mask, x, old);
        self.builder.store(pointer, new);
        self.builder.jump(done);
        self.builder.switch_to(done);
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

    /// A plain store if all lanes are active. Otherwise control passes through a block that `fill` fills.
    fn store_if_all(&mut self, pointer: Value, x: Value, mask: Value, partial: Block, fill: impl FnOnce(&mut Self)) {
        let [whole, done] = [(); 2].map(|()| self.builder.add_block());
        let all = self.emit(Op::All, &[mask], Type::BOOL);
        self.builder.branch(all, whole, partial);

        self.builder.switch_to(whole);
        self.builder.store(pointer, x);
        self.builder.jump(done);

        self.builder.switch_to(partial);
        fill(self);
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

    /// Fills short vectors a lane at a time, since one step can put a lane only into the first bytes of a register.
    fn gather(&mut self, pointer: Value, indices: Value, scale: u8, mask: Option<Value>, ty: Type) -> Value {
        let short = ty.with_lanes(ty.lanes.min((LEAST_REGISTER_BYTES / ty.scalar.bytes()) as u16));
        let mut pieces = vec![self.builder.function.undef(short); ty.lanes.div_ceil(short.lanes).into()];
        for first in (0..ty.lanes).step_by(if mask.is_some() { RUN_LANES } else { ty.lanes }.into()) {
            let (pointer, indices) = mask.map_or((pointer, indices), |mask| {
                let [indices, mask] = [indices, mask].map(|vector| self.run(vector, first));
                self.harmless_addresses(pointer, indices, mask)
            });
            self.for_each_address(pointer, indices, scale, |this, lane, address| {
                let (x, lane) = (this.builder.load(ty.lane(), address), first + lane);
                let piece = &mut pieces[usize::from(lane / short.lanes)];
                *piece = if ty.is_vector() { this.builder.insert(*piece, lane % short.lanes, x) } else { x };
            });
        }
        while pieces.len() > 1 {
            let lanes: Vec<u16> = (0..ty.lanes.min(2 * self.ty(pieces[0]).lanes)).collect();
            let unused = self.builder.function.undef(self.ty(pieces[0]));
            let join = |pair: &[Value]| self.builder.shuffle(pair[0], *pair.get(1).unwrap_or(&unused), &lanes);
            pieces = pieces.chunks(2).map(join).collect();
        }
        pieces[0]
    }

    fn for_each_address(
        &mut self,
        pointer: Value,
        indices: Value,
        scale: u8,
        mut visit: impl FnMut(&mut Self, u16, Value),
    ) {
        let ty = self.ty(indices);
        // A lane is loaded from the stack in one step, where taking it from a register costs two or three.
        let known = constant_lanes(self.builder.function, indices).ok_or_else(|| self.spill(Scratch::Indices, indices));
        for lane in 0..ty.lanes {
            let index = match &known {
                Ok(lanes) => self.builder.constant(ty.lane(), lanes[usize::from(lane)]),
                &Err(spilled) => {
                    let position = self.builder.int(Type::I64, lane.into());
                    self.load_lane(spilled, position, ty)
                }
            };
            let address = self.element(pointer, index, scale);
            visit(self, lane, address);
        }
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
        let lanes = self.spill(Scratch::Data, x);
        let Some(mask) = mask else {
            return self.for_each_address(pointer, indices, scale, |this, lane, address| {
                let lane = this.builder.int(Type::I64, lane.into());
                let x = this.load_lane(lanes, lane, ty);
                this.builder.store(address, x);
            });
        };
        let indices = self.spill(Scratch::Indices, indices);
        self.for_active_lanes(mask, |this, lane| {
            let index = this.load_lane(indices, lane, index_type);
            let (address, x) = (this.element(pointer, index, scale), this.load_lane(lanes, lane, ty));
            this.builder.store(address, x);
        });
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
