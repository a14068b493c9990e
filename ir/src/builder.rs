//! Appends instructions to a function, working out their types. It simplifies nothing.

use crate::{
    BinaryOp, Block, CastOp, Condition, Edge, Function, Note, Op, Scalar, Slot, Space, Span, Terminator, Type, UnaryOp,
    Value, ValueData, eval,
};

pub struct Builder<'f> {
    pub function: &'f mut Function,
    /// Where instructions are appended.
    pub block: Block,
    /// The place given to new instructions.
    pub span: Span,
}

impl<'f> Builder<'f> {
    /// Starts the body of a declared function, in its entry block.
    pub fn define(function: &'f mut Function) -> Self {
        let entry = function.add_block();
        for index in 0..function.params.len() {
            function.add_param(entry, function.params[index]);
        }
        Self::at(function, entry)
    }

    /// Appends to a block, ahead of its terminator.
    pub fn at(function: &'f mut Function, block: Block) -> Self {
        Self { function, block, span: Span::default() }
    }

    /// One of the function's parameters.
    pub fn param(&self, index: usize) -> Value {
        self.function.blocks[Function::ENTRY].params[index]
    }

    pub fn ty(&self, value: Value) -> Type {
        self.function.ty(value)
    }

    pub fn add_block(&mut self) -> Block {
        self.function.add_block()
    }

    pub fn switch_to(&mut self, block: Block) {
        self.block = block;
    }

    pub fn emit(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let value = self.function.values.push(ValueData { op, args: args.into(), ty, span: self.span });
        self.function.blocks[self.block].instructions.push(value);
        value
    }

    /// Attaches a note to the block's latest instruction.
    pub fn note(&mut self, note: Note) {
        let latest = self.function.blocks[self.block].instructions.last();
        self.function.notes.instructions.extend(latest.map(|&instruction| (instruction, note)));
    }

    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        self.function.constant(ty, bits)
    }

    pub fn int(&mut self, ty: Type, number: i64) -> Value {
        self.constant(ty, number as u64)
    }

    pub fn float(&mut self, ty: Type, number: f64) -> Value {
        self.constant(ty, eval::float_bits(ty.scalar, number))
    }

    pub fn unary(&mut self, op: UnaryOp, x: Value) -> Value {
        self.emit(Op::Unary(op), &[x], self.ty(x))
    }

    pub fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        self.emit(Op::Binary(op), &[x, y], self.ty(x))
    }

    /// A binary operation whose second operand is an integer constant.
    pub fn binary_with(&mut self, op: BinaryOp, x: Value, y: i64) -> Value {
        let y = self.int(self.ty(x), y);
        self.binary(op, x, y)
    }

    /// Flips every bit of an integer or `Bool`.
    pub fn not(&mut self, x: Value) -> Value {
        self.binary_with(BinaryOp::Xor, x, -1)
    }

    pub fn compare(&mut self, condition: Condition, x: Value, y: Value) -> Value {
        self.emit(Op::Compare(condition), &[x, y], self.ty(x).with_scalar(Scalar::Bool))
    }

    /// A comparison whose second operand is an integer constant.
    pub fn compare_with(&mut self, condition: Condition, x: Value, y: i64) -> Value {
        let y = self.int(self.ty(x), y);
        self.compare(condition, x, y)
    }

    pub fn select(&mut self, condition: Value, if_true: Value, if_false: Value) -> Value {
        self.emit(Op::Select, &[condition, if_true, if_false], self.ty(if_true))
    }

    /// Converts each lane. A value that already has the type is returned as it is.
    pub fn cast(&mut self, op: CastOp, x: Value, to: Scalar) -> Value {
        let from = self.ty(x);
        if from.scalar == to { x } else { self.emit(Op::Cast(op), &[x], from.with_scalar(to)) }
    }

    pub fn bitcast(&mut self, x: Value, to: Type) -> Value {
        if self.ty(x) == to { x } else { self.emit(Op::Cast(CastOp::Bitcast), &[x], to) }
    }

    /// Truncates or extends an integer or `Bool` to another integer type.
    pub fn resize(&mut self, x: Value, to: Scalar, signed: bool) -> Value {
        let extend = if signed { CastOp::SignExtend } else { CastOp::ZeroExtend };
        self.cast(if to.bits() < self.ty(x).scalar.bits() { CastOp::Truncate } else { extend }, x, to)
    }

    pub fn ptr_add(&mut self, pointer: Value, bytes: Value) -> Value {
        self.emit(Op::PtrAdd, &[pointer, bytes], self.ty(pointer))
    }

    /// Adds a constant number of bytes to a pointer.
    pub fn offset(&mut self, pointer: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.int(self.ty(pointer).with_scalar(Scalar::I64), bytes);
        self.ptr_add(pointer, bytes)
    }

    /// For one lane, this and the next two are the scalar itself.
    pub fn splat(&mut self, x: Value, lanes: u16) -> Value {
        if lanes == 1 { x } else { self.emit(Op::Splat, &[x], self.ty(x).with_lanes(lanes)) }
    }

    pub fn build(&mut self, lanes: &[Value]) -> Value {
        match *lanes {
            [only] => only,
            _ => self.emit(Op::Build, lanes, self.ty(lanes[0]).with_lanes(lanes.len() as u16)),
        }
    }

    pub fn extract(&mut self, vector: Value, lane: u16) -> Value {
        let ty = self.ty(vector);
        if ty.is_vector() { self.emit(Op::Extract(lane), &[vector], ty.lane()) } else { vector }
    }

    pub fn insert(&mut self, vector: Value, lane: u16, x: Value) -> Value {
        self.emit(Op::Insert(lane), &[vector, x], self.ty(vector))
    }

    pub fn shuffle(&mut self, x: Value, y: Value, lanes: &[u16]) -> Value {
        self.emit(Op::Shuffle(lanes.into()), &[x, y], self.ty(x).with_lanes(lanes.len() as u16))
    }

    pub fn slot_address(&mut self, slot: Slot) -> Value {
        self.emit(Op::SlotAddress(slot), &[], Type::pointer(Space::Private))
    }

    pub fn load(&mut self, ty: Type, pointer: Value) -> Value {
        self.emit(Op::Load { volatile: false }, &[pointer], ty)
    }

    pub fn store(&mut self, pointer: Value, x: Value) {
        self.emit(Op::Store { volatile: false }, &[pointer, x], Type::VOID);
    }

    pub fn is_terminated(&self) -> bool {
        self.function.blocks[self.block].terminator != Terminator::Open
    }

    pub fn jump(&mut self, edge: impl Into<Edge>) {
        self.function.blocks[self.block].terminator = Terminator::Jump(edge.into());
    }

    pub fn branch(&mut self, condition: Value, if_true: impl Into<Edge>, if_false: impl Into<Edge>) {
        self.function.blocks[self.block].terminator = Terminator::Branch(condition, [if_true.into(), if_false.into()]);
    }

    pub fn ret(&mut self, value: Option<Value>) {
        self.function.blocks[self.block].terminator = Terminator::Return(value);
    }

    /// Ends the block with a binary search for an integer among distinct cases, given as zero-extended bits.
    pub fn switch(&mut self, x: Value, cases: &[(u64, Block)], default: Block) {
        let mut cases = cases.to_vec();
        cases.sort_unstable();
        self.search(x, &cases, default);
    }

    fn search(&mut self, x: Value, cases: &[(u64, Block)], default: Block) {
        const LINEAR_CASES: usize = 3;
        if cases.len() > LINEAR_CASES {
            let (low, high) = cases.split_at(cases.len() / 2);
            let halves = [(self.add_block(), low), (self.add_block(), high)];
            let is_low = self.compare_with(Condition::ULt, x, high[0].0 as i64);
            self.branch(is_low, halves[0].0, halves[1].0);
            for (block, half) in halves {
                self.switch_to(block);
                self.search(x, half, default);
            }
            return;
        }
        for &(case, target) in cases {
            let (matches, next) = (self.compare_with(Condition::Eq, x, case as i64), self.add_block());
            self.branch(matches, target, next);
            self.switch_to(next);
        }
        self.jump(default);
    }
}
