//! Replaces each operation that the target lacks by ones that it has. Vectors keep their lengths.

use cranelift_entity::{EntitySet, SecondaryMap};
use ferrocl_ir::{
    Args, BinaryOp, Block, Builder, CastOp, Condition, Flow, Function, Op, Scalar, Slot, SlotData, Space, Type,
    UnaryOp, Value, eval,
};

use super::{Operation, Target, complement_of, constant_lanes, round_trips};

/// Returns the new blocks that rarely run.
pub fn expand(function: &mut Function, target: &Target) -> EntitySet<Block> {
    let mut in_arena = EntitySet::new();
    for (value, data) in function.values.iter_mut().filter(|(_, data)| data.ty.scalar.is_pointer()) {
        in_arena.extend(matches!(data.ty.space(), Some(Space::Local | Space::Private)).then_some(value));
        data.ty.scalar = Scalar::I64;
    }
    let (order, round_trips) = (Flow::new(function).order, round_trips::find(function));
    let builder = Builder::at(function, Function::ENTRY);
    let mut expander = Expander { builder, target, cold: EntitySet::new(), scratch: [None; 2] };
    let mut replacements = SecondaryMap::<Value, Option<Value>>::new();
    for block in order {
        let data = &mut expander.builder.function.blocks[block];
        let (instructions, mut terminator) = (std::mem::take(&mut data.instructions), data.terminator.clone());
        expander.builder.switch_to(block);
        for value in instructions {
            let data = &mut expander.builder.function.values[value];
            let is_in_arena = data.op == Op::MaskedStore && in_arena.contains(data.args[0]);
            let int = data.args.first().copied().filter(|&arg| round_trips.contains(arg));
            for arg in &mut data.args {
                *arg = replacements[*arg].unwrap_or(*arg);
            }
            let data = data.clone();
            expander.builder.span = data.span;
            let blended = if is_in_arena { expander.blended_store(&data.args) } else { None };
            let rounded = int.and_then(|int| expander.as_if_through_int(expander.builder.function.args(int)[0]));
            match blended.or(rounded).or_else(|| expander.expansion(&data.op, &data.args, data.ty)) {
                Some(replacement) => replacements[value] = Some(replacement),
                None => expander.builder.function.blocks[expander.builder.block].instructions.push(value),
            }
        }
        terminator.map_uses(|value| replacements[value].unwrap_or(value));
        expander.builder.function.blocks[expander.builder.block].terminator = terminator;
    }
    for slot in expander.builder.function.slots.values_mut().filter(|slot| slot.align > target.stack_alignment) {
        *slot = SlotData { bytes: slot.bytes + u64::from(slot.align), align: target.stack_alignment };
    }
    expander.cold
}

/// Emits instructions, expanding those too where the target lacks them.
pub struct Expander<'a> {
    /// Emits an instruction as it is.
    pub builder: Builder<'a>,
    pub target: &'a Target,
    pub cold: EntitySet<Block>,
    /// Stack memory that expansions share. None keeps anything in it for later.
    pub scratch: [Option<Slot>; 2],
}

impl Expander<'_> {
    /// What replaces an instruction, unless it may stay.
    fn expansion(&mut self, op: &Op, args: &[Value], ty: Type) -> Option<Value> {
        use BinaryOp::{SDiv, SRem, UDiv, URem};
        let from = args.first().map_or(Scalar::Void, |&first| self.ty(first).scalar);
        match (op, args) {
            (Op::Splat | Op::Build | Op::Extract(_), &[x]) | (Op::Insert(_), &[_, x]) if self.ty(x) == ty => Some(x),
            (Op::Cast(_), &[x]) if self.ty(x) == ty => Some(x),
            (Op::PtrAdd, &[pointer, bytes]) => Some(self.binary(BinaryOp::Add, pointer, bytes)),
            (&Op::Element { scale }, &[pointer, index]) => Some(self.element(pointer, index, scale)),
            (&Op::SlotAddress(slot), _) => self.aligned_slot_address(slot),
            (Op::MaskedLoad | Op::MaskedStore | Op::Gather { .. } | Op::Scatter { .. }, _) => {
                self.masked_access(op, args, ty)
            }
            (&Op::Atomic(atomic, order), &[pointer, x]) if !self.has(op, args, ty) => {
                Some(self.compare_exchange_loop(atomic.update()?, order, pointer, x))
            }
            (Op::CallAddress, _) if args.iter().any(|&arg| self.ty(arg).scalar.bits() < 32) => {
                let args: Args = args.iter().map(|&arg| self.resize(arg, Scalar::I64, false)).collect();
                Some(self.emit(Op::CallAddress, &args, ty))
            }
            (Op::Cast(CastOp::Bitcast), &[x]) => {
                (self.target.register_bytes == 0 && self.ty(x).lanes != ty.lanes).then(|| self.through_memory(x, ty))
            }
            (Op::Binary(BinaryOp::Xor), &[x, y]) if self.builder.function.as_constant(y) == Some(from.ones()) => {
                complement_of(self.builder.function, x)
            }
            (Op::Select, &[condition, x, y]) => self.simpler_select(condition, x, y),
            _ if from == Scalar::Bool => self.mask_operation(op, args, ty),
            _ if !op.is_lanewise() => None,
            _ if from == Scalar::F16 || ty.scalar == Scalar::F16 => self.half_operation(op, args, ty),
            (&Op::Binary(op @ (SDiv | UDiv | SRem | URem)), &[x, y]) => Some(self.divide(op, x, y)),
            (Op::Binary(BinaryOp::Mul), &[x, y])
                if from == Scalar::I64
                    && self.stays_vector(ty)
                    && let Some(product) = self.multiply_by_shift(x, y) =>
            {
                Some(product)
            }
            _ if self.has(op, args, ty) => None,
            _ => {
                let formula = if from.is_float() || ty.scalar.is_float() {
                    self.float_formula(op, args, ty)
                } else {
                    self.integer_formula(op, args, ty)
                };
                Some(formula.unwrap_or_else(|| self.lane_by_lane(op, args, ty)))
            }
        }
    }

    pub fn has(&self, op: &Op, args: &[Value], ty: Type) -> bool {
        let operation = Operation {
            op,
            from: self.ty(args[0]).scalar,
            to: ty.scalar,
            vector: self.stays_vector(ty),
            uniform_operand: args.last().is_some_and(|&last| self.is_uniform(last)),
        };
        (self.target.has)(self.target.cpu, &operation)
    }

    pub fn stays_vector(&self, ty: Type) -> bool {
        ty.is_vector() && self.target.register_bytes > 0
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        matches!(self.builder.function.op(value), Op::Const(_) | Op::Splat)
    }

    pub fn lane_by_lane(&mut self, op: &Op, args: &[Value], ty: Type) -> Value {
        assert!(ty.is_vector(), "the target lacks {op:?} for {ty:?}, and there is no formula for it");
        let lane = |lane| {
            let args: Args = args.iter().map(|&arg| self.builder.extract(arg, lane)).collect();
            self.emit(op.clone(), &args, ty.lane())
        };
        let lanes: Vec<Value> = (0..ty.lanes).map(lane).collect();
        self.builder.build(&lanes)
    }

    fn simpler_select(&mut self, condition: Value, x: Value, y: Value) -> Option<Value> {
        let ty = self.ty(x);
        if let Some(opposite) = complement_of(self.builder.function, condition) {
            Some(self.select(opposite, y, x))
        } else if self.ty(condition).lanes != ty.lanes {
            let mask = self.builder.splat(condition, ty.lanes);
            Some(self.select(mask, x, y))
        } else if ty.scalar == Scalar::Bool {
            let otherwise = self.not(condition);
            let (x, y) = (self.binary(BinaryOp::And, condition, x), self.binary(BinaryOp::And, otherwise, y));
            Some(self.binary(BinaryOp::Or, x, y))
        } else {
            None
        }
    }

    /// Operations whose first operand is a `Bool` or a mask.
    fn mask_operation(&mut self, op: &Op, args: &[Value], ty: Type) -> Option<Value> {
        let is_vector = self.ty(args[0]).is_vector();
        Some(match (op, args) {
            (Op::Any | Op::All, &[x]) if !is_vector => x,
            (Op::MaskBits, &[x]) if !is_vector => self.resize(x, Scalar::I64, false),
            (Op::Compare(Condition::Ne), &[x, y]) => self.binary(BinaryOp::Xor, x, y),
            (Op::Compare(Condition::Eq), &[x, y]) => {
                let differ = self.binary(BinaryOp::Xor, x, y);
                self.not(differ)
            }
            (&Op::Compare(condition), &[x, y]) => {
                let [x, y] = [x, y].map(|x| self.resize(x, Scalar::I32, true));
                self.compare(condition, x, y)
            }
            (&Op::Cast(op), &[x]) if is_vector => {
                let set = self.builder.int(ty, if op == CastOp::SignExtend { -1 } else { 1 });
                let clear = self.builder.int(ty, 0);
                self.select(x, set, clear)
            }
            (Op::Cast(CastOp::SignExtend), &[x]) => {
                let (zero, one) = (self.builder.int(ty, 0), self.resize(x, ty.scalar, false));
                self.binary(BinaryOp::Sub, zero, one)
            }
            (Op::Build, _) if args.iter().all(|&arg| constant_lanes(self.builder.function, arg).is_some()) => {
                return None;
            }
            (Op::Build | Op::Insert(_), _) => {
                let args: Args = args.iter().map(|&arg| self.resize(arg, Scalar::I32, true)).collect();
                let lanes = self.emit(op.clone(), &args, ty.with_scalar(Scalar::I32));
                self.compare_with(Condition::SLt, lanes, 0)
            }
            _ => return None,
        })
    }

    /// Keeps constants and splats recognisable, since a shift by one is cheaper.
    pub fn emit(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        let function = &*self.builder.function;
        if op.is_lanewise() && args.iter().all(|&arg| self.is_uniform(arg) && function.ty(arg).lanes == ty.lanes) {
            if let Some(bits) = args.iter().map(|&arg| function.as_constant(arg)).collect::<Option<Vec<u64>>>() {
                let bits = eval::lane(&op, function.ty(args[0]).scalar, ty.scalar, &bits);
                return self.builder.constant(ty, bits);
            }
            if ty.is_vector() {
                let args: Args = args.iter().map(|&arg| self.uniform_lane(arg)).collect();
                let lane = self.emit(op, &args, ty.lane());
                return self.builder.splat(lane, ty.lanes);
            }
        }
        self.expansion(&op, args, ty).unwrap_or_else(|| self.builder.emit(op, args, ty))
    }

    fn uniform_lane(&mut self, vector: Value) -> Value {
        match self.builder.function.as_constant(vector) {
            Some(bits) => self.builder.constant(self.ty(vector).lane(), bits),
            None => self.builder.function.args(vector)[0],
        }
    }

    pub fn ty(&self, value: Value) -> Type {
        self.builder.ty(value)
    }

    pub fn unary(&mut self, op: UnaryOp, x: Value) -> Value {
        self.emit(Op::Unary(op), &[x], self.ty(x))
    }

    pub fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> Value {
        self.emit(Op::Binary(op), &[x, y], self.ty(x))
    }

    pub fn binary_with(&mut self, op: BinaryOp, x: Value, y: i64) -> Value {
        let y = self.builder.int(self.ty(x), y);
        self.binary(op, x, y)
    }

    pub fn not(&mut self, x: Value) -> Value {
        self.binary_with(BinaryOp::Xor, x, -1)
    }

    pub fn compare(&mut self, condition: Condition, x: Value, y: Value) -> Value {
        self.emit(Op::Compare(condition), &[x, y], self.ty(x).with_scalar(Scalar::Bool))
    }

    pub fn compare_with(&mut self, condition: Condition, x: Value, y: i64) -> Value {
        let y = self.builder.int(self.ty(x), y);
        self.compare(condition, x, y)
    }

    pub fn select(&mut self, condition: Value, x: Value, y: Value) -> Value {
        self.emit(Op::Select, &[condition, x, y], self.ty(x))
    }

    pub fn cast(&mut self, op: CastOp, x: Value, to: Scalar) -> Value {
        let from = self.ty(x);
        if from.scalar == to { x } else { self.emit(Op::Cast(op), &[x], from.with_scalar(to)) }
    }

    pub fn resize(&mut self, x: Value, to: Scalar, signed: bool) -> Value {
        let extend = if signed { CastOp::SignExtend } else { CastOp::ZeroExtend };
        self.cast(if to.bits() < self.ty(x).scalar.bits() { CastOp::Truncate } else { extend }, x, to)
    }
}
