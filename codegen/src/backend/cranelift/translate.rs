//! Legal IR to Cranelift's IR: control flow, memory and arithmetic.

use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::immediates::{Ieee32, Ieee64};
use cranelift_codegen::ir::{self as clif, AbiParam, AtomicRmwOp, BlockArg, InstBuilder, MemFlagsData, types};
use cranelift_codegen::isa::CallConv;
use cranelift_entity::{EntityRef, SecondaryMap};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};
use ferrocl_ir::{
    AtomicOp, BinaryOp, Block, CastOp, Condition, Edge, Flow, Function, Op, Scalar, Terminator, Type, UnaryOp, Value,
    ValueData,
};

use crate::backend::legalise::{Legal, complement_of, constant_bytes};
use crate::backend::loops;
use crate::target::{Cpu, CpuLevel};

/// Blocks and slots keep their numbers. If it `keeps_lines`, an instruction's source location is the number of its value.
pub fn translate(legal: &Legal, cpu: Cpu, keeps_lines: bool) -> clif::Function {
    let source = &legal.function;
    let signature = signature(source.params.iter().copied(), source.result);
    let mut function = clif::Function::with_name_signature(clif::UserFuncName::default(), signature);
    for slot in source.slots.values() {
        let (kind, align_shift) = (clif::StackSlotKind::ExplicitSlot, slot.align.max(1).ilog2() as u8);
        function.create_sized_stack_slot(clif::StackSlotData::new(kind, slot.bytes as u32, align_shift));
    }
    let mut context = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(&mut function, &mut context);
    for _ in source.blocks.keys() {
        builder.create_block();
    }

    let values = SecondaryMap::with_capacity(source.values.len());
    let mut translator = Translator { source, cpu, builder, values };
    let flow = Flow::new(source);
    let depths = loops::depths(&flow);
    for &block in &flow.order {
        translator.builder.switch_to_block(label(block));
        if legal.cold.contains(block) {
            translator.builder.set_cold_block(label(block));
        }
        let data = &source.blocks[block];
        for &param in &data.params {
            let ty = register_type(source.ty(param));
            translator.values[param] = Some(translator.builder.append_block_param(label(block), ty));
        }
        if keeps_lines {
            translator.builder.set_srcloc(clif::SourceLoc::default());
        }
        for &value in &data.instructions {
            if keeps_lines {
                translator.builder.set_srcloc(clif::SourceLoc::new(value.as_u32()));
            }
            translator.values[value] = translator.instruction(value);
        }
        let is_ahead = |edge: &Edge| flow.position(edge.block) > flow.position(block);
        translator.terminator(&data.terminator, |first, second| {
            is_ahead(first) && depths[first.block] > depths[second.block]
        });
    }
    function
}

fn label(block: Block) -> clif::Block {
    clif::Block::new(block.index())
}

fn signature(params: impl Iterator<Item = Type>, result: Type) -> clif::Signature {
    let mut signature = clif::Signature::new(CallConv::SystemV);
    signature.params.extend(params.map(|ty| AbiParam::new(register_type(ty))));
    signature.returns.extend((result != Type::VOID).then(|| AbiParam::new(register_type(result))));
    signature
}

fn lane_type(scalar: Scalar) -> clif::Type {
    match scalar {
        Scalar::Bool | Scalar::I8 => types::I8,
        Scalar::I16 => types::I16,
        Scalar::I32 => types::I32,
        Scalar::F32 => types::F32,
        Scalar::F64 => types::F64,
        _ => types::I64,
    }
}

/// As many lanes as fill a register.
pub fn vector_of(lane: clif::Type) -> clif::Type {
    lane.by(16 / lane.bytes()).expect("every lane type has a 128-bit vector")
}

pub fn register_type(ty: Type) -> clif::Type {
    if ty.is_vector() { vector_of(lane_type(ty.scalar)) } else { lane_type(ty.scalar) }
}

pub struct Translator<'a> {
    pub source: &'a Function,
    pub cpu: Cpu,
    pub builder: FunctionBuilder<'a>,
    values: SecondaryMap<Value, Option<clif::Value>>,
}

impl Translator<'_> {
    /// Constants and slots' addresses are made anew at each use, so that they occupy no register in between.
    pub fn get(&mut self, value: Value) -> clif::Value {
        if let Some(translated) = self.values[value] {
            return translated;
        }
        let ty = register_type(self.source.ty(value));
        if let &Op::SlotAddress(slot) = self.source.op(value) {
            return self.builder.ins().stack_addr(ty, clif::StackSlot::new(slot.index()), 0);
        }
        if ty.is_vector() {
            let bytes = constant_bytes(self.source, value).expect("a value is defined before it is used");
            return self.vector_constant(ty, &bytes);
        }
        let bits = self.source.as_constant(value).unwrap_or(0);
        match ty {
            types::F32 => self.builder.ins().f32const(Ieee32::with_bits(bits as u32)),
            types::F64 => self.builder.ins().f64const(Ieee64::with_bits(bits)),
            _ => self.builder.ins().iconst(ty, bits as i64),
        }
    }

    /// `must_precede` tells whether the target of one edge has to be laid out before that of the other.
    fn terminator(&mut self, terminator: &Terminator, must_precede: impl Fn(&Edge, &Edge) -> bool) {
        match terminator {
            Terminator::Jump(edge) => {
                let args = self.edge_args(edge);
                self.builder.ins().jump(label(edge.block), &args);
            }
            Terminator::Branch(condition, [taken, other]) => {
                let opposite = complement_of(self.source, *condition);
                let (mut taken, mut other) = if opposite.is_some() { (other, taken) } else { (taken, other) };
                let mut condition = self.get(opposite.unwrap_or(*condition));
                // Cranelift lays out the second target first.
                if must_precede(taken, other) {
                    (condition, taken, other) = (self.negate(condition), other, taken);
                }
                let (taken_args, other_args) = (self.edge_args(taken), self.edge_args(other));
                self.builder.ins().brif(condition, label(taken.block), &taken_args, label(other.block), &other_args);
            }
            Terminator::Return(value) => {
                let value = value.map(|value| self.get(value));
                self.builder.ins().return_(value.as_slice());
            }
            Terminator::Open => unreachable!("a reachable block is terminated"),
        }
    }

    fn negate(&mut self, condition: clif::Value) -> clif::Value {
        let graph = &self.builder.func.dfg;
        match graph.value_def(condition).inst().map(|inst| graph.insts[inst]) {
            Some(clif::InstructionData::IntCompare { cond, args: [x, y], .. }) => {
                self.builder.ins().icmp(cond.complement(), x, y)
            }
            _ => self.builder.ins().icmp_imm_u(IntCC::Equal, condition, 0),
        }
    }

    fn edge_args(&mut self, edge: &Edge) -> Vec<BlockArg> {
        edge.args.iter().map(|&arg| self.get(arg).into()).collect()
    }

    fn instruction(&mut self, value: Value) -> Option<clif::Value> {
        let source = self.source;
        let ValueData { op, args, ty, .. } = &source.values[value];
        let result = register_type(*ty);
        Some(match (op, &args[..]) {
            (Op::SlotAddress(_), _) => return None,
            (&Op::Unary(op), &[x]) => self.unary(op, x),
            (&Op::Binary(op), &[x, y]) => self.binary(op, x, y),
            (Op::Fma, &[x, y, z]) => {
                let [x, y, z] = [x, y, z].map(|x| self.get(x));
                self.builder.ins().fma(x, y, z)
            }
            (&Op::Compare(condition), &[x, y]) => self.compare(condition, x, y),
            (Op::Select, &[condition, x, y]) if !ty.is_vector() => {
                let [condition, x, y] = [condition, x, y].map(|x| self.get(x));
                self.builder.ins().select(condition, x, y)
            }
            (&Op::Cast(op), &[x]) if !ty.is_vector() && !source.ty(x).is_vector() => self.cast(op, x, result),
            (&Op::Load { volatile }, &[pointer]) => {
                let (pointer, (stored, flags)) = (self.get(pointer), access(*ty, volatile));
                let loaded = self.builder.ins().load(stored, flags, pointer, 0);
                self.reinterpret(loaded, result)
            }
            (&Op::Store { volatile }, &[pointer, x]) => {
                let (stored, flags) = access(source.ty(x), volatile);
                let [pointer, x] = [pointer, x].map(|x| self.get(x));
                let x = self.reinterpret(x, stored);
                self.builder.ins().store(flags, x, pointer, 0);
                return None;
            }
            (&Op::Atomic(op, _), &[pointer, x]) => {
                let [pointer, x] = [pointer, x].map(|x| self.get(x));
                let old = self.builder.ins().atomic_rmw(result, MemFlagsData::trusted(), atomic(op), pointer, x);
                // Cranelift has no single instruction for an exchange.
                self.order_later_loads(self.cpu.has_lse() && op != AtomicOp::Exchange);
                old
            }
            (Op::CompareExchange, &[pointer, expected, new]) => {
                let [pointer, expected, new] = [pointer, expected, new].map(|x| self.get(x));
                let old = self.builder.ins().atomic_cas(MemFlagsData::trusted(), pointer, expected, new);
                self.order_later_loads(self.cpu.has_lse());
                old
            }
            (Op::Fence, _) => {
                self.builder.ins().fence();
                return None;
            }
            (Op::CallAddress, _) => {
                let params = args[1..].iter().map(|&arg| source.ty(arg));
                let signature = signature(params, *ty);
                let signature = self.builder.import_signature(signature);
                let args: Vec<clif::Value> = args.iter().map(|&arg| self.get(arg)).collect();
                let call = self.builder.ins().call_indirect(signature, args[0], &args[1..]);
                return self.builder.inst_results(call).first().copied();
            }
            _ => return self.vector_instruction(value),
        })
    }

    /// A sequentially consistent load is a plain one and then a fence, so it must not overtake an atomic before it. On
    /// AArch64 it may overtake the store with which a loop of exclusive accesses ends.
    fn order_later_loads(&mut self, is_one_instruction: bool) {
        if !self.cpu.is_x86() && !is_one_instruction {
            self.builder.ins().fence();
        }
    }

    fn unary(&mut self, op: UnaryOp, x: Value) -> clif::Value {
        let x = self.get(x);
        let ins = self.builder.ins();
        match op {
            UnaryOp::Clz => ins.clz(x),
            UnaryOp::Ctz => ins.ctz(x),
            UnaryOp::Popcount => ins.popcnt(x),
            UnaryOp::FNeg => ins.fneg(x),
            UnaryOp::FAbs => ins.fabs(x),
            UnaryOp::Sqrt => ins.sqrt(x),
            UnaryOp::Floor => ins.floor(x),
            UnaryOp::Ceil => ins.ceil(x),
            UnaryOp::Trunc => ins.trunc(x),
            UnaryOp::Rint => ins.nearest(x),
        }
    }

    fn binary(&mut self, op: BinaryOp, x: Value, y: Value) -> clif::Value {
        let ty = self.source.ty(x);
        if op == BinaryOp::Xor && ty.scalar != Scalar::Bool && self.source.as_constant(y) == Some(ty.scalar.ones()) {
            let x = self.get(x);
            return self.builder.ins().bnot(x);
        }
        let is_vector_shift = ty.is_vector() && matches!(op, BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr);
        let (x, y) = (self.get(x), if is_vector_shift { self.shift_count(y) } else { self.get(y) });
        let ins = self.builder.ins();
        match op {
            BinaryOp::Add => ins.iadd(x, y),
            BinaryOp::Sub => ins.isub(x, y),
            BinaryOp::Mul => ins.imul(x, y),
            BinaryOp::SMulHigh => ins.smulhi(x, y),
            BinaryOp::UMulHigh => ins.umulhi(x, y),
            BinaryOp::SDiv => ins.sdiv(x, y),
            BinaryOp::UDiv => ins.udiv(x, y),
            BinaryOp::SRem => ins.srem(x, y),
            BinaryOp::URem => ins.urem(x, y),
            BinaryOp::And => ins.band(x, y),
            BinaryOp::Or => ins.bor(x, y),
            BinaryOp::Xor => ins.bxor(x, y),
            BinaryOp::Shl => ins.ishl(x, y),
            BinaryOp::LShr => ins.ushr(x, y),
            BinaryOp::AShr => ins.sshr(x, y),
            BinaryOp::Rotl => ins.rotl(x, y),
            BinaryOp::SMin => ins.smin(x, y),
            BinaryOp::SMax => ins.smax(x, y),
            BinaryOp::UMin => ins.umin(x, y),
            BinaryOp::UMax => ins.umax(x, y),
            BinaryOp::FAdd => ins.fadd(x, y),
            BinaryOp::FSub => ins.fsub(x, y),
            BinaryOp::FMul => ins.fmul(x, y),
            BinaryOp::FDiv => ins.fdiv(x, y),
        }
    }

    fn compare(&mut self, condition: Condition, x: Value, y: Value) -> clif::Value {
        let [x, y] = [x, y].map(|x| self.compared(x));
        let ins = self.builder.ins();
        match condition {
            Condition::Eq => ins.icmp(IntCC::Equal, x, y),
            Condition::Ne => ins.icmp(IntCC::NotEqual, x, y),
            Condition::SLt => ins.icmp(IntCC::SignedLessThan, x, y),
            Condition::SLe => ins.icmp(IntCC::SignedLessThanOrEqual, x, y),
            Condition::ULt => ins.icmp(IntCC::UnsignedLessThan, x, y),
            Condition::ULe => ins.icmp(IntCC::UnsignedLessThanOrEqual, x, y),
            Condition::FEq => ins.fcmp(FloatCC::Equal, x, y),
            Condition::FNe => ins.fcmp(FloatCC::NotEqual, x, y),
            Condition::FLt => ins.fcmp(FloatCC::LessThan, x, y),
            Condition::FLe => ins.fcmp(FloatCC::LessThanOrEqual, x, y),
        }
    }

    /// Cranelift folds an unaligned load into SSE's `cmpps` or `cmppd`, which then faults. Adding zero keeps the
    /// operand in a register, and changes no comparison.
    fn compared(&mut self, x: Value) -> clif::Value {
        let (ty, x) = (register_type(self.source.ty(x)), self.get(x));
        let is_sse = self.cpu.is_x86() && self.cpu.level() == CpuLevel::Baseline;
        if !(is_sse && ty.is_vector() && ty.lane_type().is_float()) {
            return x;
        }
        let zero = self.vector_constant(ty, &[0; 16]);
        self.builder.ins().fadd(x, zero)
    }

    fn cast(&mut self, op: CastOp, x: Value, to: clif::Type) -> clif::Value {
        let (from, x) = (register_type(self.source.ty(x)), self.get(x));
        let ins = self.builder.ins();
        match op {
            _ if from == to => x,
            CastOp::Truncate => ins.ireduce(to, x),
            CastOp::ZeroExtend => ins.uextend(to, x),
            CastOp::SignExtend => ins.sextend(to, x),
            CastOp::FloatConvert if to == types::F64 => ins.fpromote(to, x),
            CastOp::FloatConvert => ins.fdemote(to, x),
            CastOp::SignedToFloat => ins.fcvt_from_sint(to, x),
            CastOp::UnsignedToFloat => ins.fcvt_from_uint(to, x),
            CastOp::FloatToSigned => ins.fcvt_to_sint_sat(to, x),
            CastOp::FloatToUnsigned => ins.fcvt_to_uint_sat(to, x),
            CastOp::Bitcast => self.reinterpret(x, to),
        }
    }
}

/// The type that covers exactly a value's bytes in memory, and the flags of an access.
fn access(ty: Type, volatile: bool) -> (clif::Type, MemFlagsData) {
    let stored = match ty.bytes() {
        2 if ty.is_vector() => types::I16,
        4 if ty.is_vector() => types::F32,
        8 if ty.is_vector() => types::F64,
        _ => register_type(ty),
    };
    // Cranelift keeps an unused load only if it may trap.
    (stored, if volatile { MemFlagsData::new() } else { MemFlagsData::new().with_notrap() })
}

fn atomic(op: AtomicOp) -> AtomicRmwOp {
    match op {
        AtomicOp::Add => AtomicRmwOp::Add,
        AtomicOp::Sub => AtomicRmwOp::Sub,
        AtomicOp::And => AtomicRmwOp::And,
        AtomicOp::Or => AtomicRmwOp::Or,
        AtomicOp::Xor => AtomicRmwOp::Xor,
        AtomicOp::SMin => AtomicRmwOp::Smin,
        AtomicOp::SMax => AtomicRmwOp::Smax,
        AtomicOp::UMin => AtomicRmwOp::Umin,
        AtomicOp::UMax => AtomicRmwOp::Umax,
        AtomicOp::Exchange => AtomicRmwOp::Xchg,
    }
}
