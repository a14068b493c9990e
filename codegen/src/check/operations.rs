//! Checks on what is not a plain access to memory: arithmetic, barriers, copies, sub-groups, images and `printf`.

use std::mem::offset_of;

use ferrocl_ir::{
    Args, BinaryOp, CastOp, Combiner, Condition, Edge, Fences, ImageKind, Note, Op, Scalar, SubGroupOp, TexelAccess,
    Type, UnaryOp, Value, ValueData,
};

use super::monitor::{Hook, State};
use super::poison::poison_type;
use super::probe::Probe;
use super::site::{Purpose, SiteKind, Texel};
use super::translate::{Tracked, Translator};

/// The bits of a sampler that say what lies outside an image. `CLK_ADDRESS_NONE` is zero.
const ADDRESSING_MODE: i64 = 0xe;

impl Probe<'_> {
    pub fn check_divisor(&mut self, divisor: Value) {
        if self.plan.probes.arithmetic && self.function.as_constant(divisor).is_none_or(|bits| bits == 0) {
            let zeros = self.compare_with(Condition::Eq, divisor, 0);
            let is_zero = self.any_set(zeros);
            self.when(is_zero, |probe| {
                let arguments = [probe.site(SiteKind::Division), probe.word(0)];
                probe.notify(Hook::Fault, &arguments);
            });
        }
    }

    /// The whole part of a float must fit an integer of this many bits.
    pub fn check_conversion(&mut self, x: Value, bits: u32, is_signed: bool) {
        if !self.plan.probes.arithmetic {
            return;
        }
        let x = if self.ty(x).scalar == Scalar::F16 { self.cast(CastOp::FloatConvert, x, Scalar::F32) } else { x };
        let (ty, whole) = (self.ty(x), self.unary(UnaryOp::Trunc, x));
        let end = (1u128 << (bits - u32::from(is_signed))) as f64;
        let (start, end) = (self.float(ty, if is_signed { -end } else { 0.0 }), self.float(ty, end));
        let (from_start, before_end) =
            (self.compare(Condition::FLe, start, whole), self.compare(Condition::FLt, whole, end));
        let fits = self.binary(BinaryOp::And, from_start, before_end);
        let misfits = self.not(fits);
        let has_misfit = self.any_set(misfits);
        self.when(has_misfit, |probe| {
            let first = probe.extract(x, 0);
            let misfit = (1..ty.lanes).fold(first, |earlier, lane| {
                let (is_misfit, value) = (probe.extract(misfits, lane), probe.extract(x, lane));
                probe.select(is_misfit, value, earlier)
            });
            let misfit = probe.cast(CastOp::FloatConvert, misfit, Scalar::F64);
            let arguments = [probe.site(SiteKind::Conversion { bits, is_signed }), probe.bitcast(misfit, Type::I64)];
            probe.notify(Hook::Fault, &arguments);
        });
    }

    /// Gives whether the texel has never been written. A write has a `colour`.
    fn announce_texel(
        &mut self,
        texel: Texel,
        [image, sampler, coordinates]: [Value; 3],
        colour: Option<Value>,
    ) -> Value {
        let mode = self.binary_with(BinaryOp::And, sampler, ADDRESSING_MODE);
        let mut is_wanted = self.compare_with(Condition::Eq, mode, 0);
        if texel.access == TexelAccess::Sample && (self.plan.probes.accesses || self.plan.probes.unwritten) {
            let flag = self.read_state(offset_of!(State, follows_samples));
            let is_followed = self.any_set(flag);
            is_wanted = self.binary(BinaryOp::Or, is_wanted, is_followed);
        }
        let (wanted, after, no) = (self.add_block(), self.add_block(), self.word(0));
        self.branch(is_wanted, wanted, Edge::new(after, &[no]));

        self.switch_to(wanted);
        let (site, staged) = (self.site(SiteKind::Texel(texel)), self.stage(coordinates));
        if let Some(colour) = colour {
            let after_coordinates = self.offset(staged, 16);
            self.store(after_coordinates, colour);
        }
        let answer = self.ask(Hook::Texel, &[site, image, sampler, staged], Type::I64);
        self.jump(Edge::new(after, &[answer]));
        self.switch_to(after);
        self.function.add_param(after, Type::I64)
    }
}

impl Translator<'_> {
    fn barrier_site(&mut self, instruction: Value) -> Option<Value> {
        let fences = if let Some(&Note::Fences(fences)) = self.notes.get(&instruction) { fences } else { Fences::ALL };
        self.probe.plan.probes.turns.then(|| self.probe.site(SiteKind::Barrier(fences)))
    }

    pub fn barrier(&mut self, instruction: Value) {
        let (site, path, probe) = (self.barrier_site(instruction), self.path_here(), &mut self.probe);
        site.inspect(|&site| probe.notify(Hook::Arrive, &[site, path]));
        probe.emit(Op::Barrier, &[], Type::VOID);
        probe.return_if_stopped();
        site.inspect(|&site| probe.notify(Hook::Resume, &[site]));
    }

    /// Unchecked, a copy's event is whatever it was given. Here each has its own.
    pub fn start_copy(&mut self, operands: Value) -> Tracked {
        let (operands, site) = (self.get(operands).value, self.probe.site(SiteKind::Copies));
        let staged = self.probe.stage(operands);
        let event = self.probe.ask(Hook::StartCopy, &[site, staged], Type::I64);
        self.clean(event)
    }

    pub fn await_copies(&mut self, args: &[Value]) {
        let ([count, events], site) =
            ([0, 1].map(|index| self.get(args[index]).value), self.probe.site(SiteKind::Copies));
        self.probe.notify(Hook::AwaitCopies, &[site, count, events, self.probe.frame]);
    }

    /// Poison travels between lanes as the values do.
    pub fn sub_group(&mut self, instruction: Value, op: SubGroupOp) -> Tracked {
        let ValueData { ref args, ty, .. } = self.source.values[instruction];
        let mut values: Args = args.iter().map(|&arg| self.get(arg).value).collect();
        let value = self.probe.emit(Op::SubGroup(op), &values, ty);
        if let [_, lane] = args[..] {
            self.require(lane, Purpose::Address);
        }
        let carrier = match op {
            SubGroupOp::Barrier => {
                self.barrier_site(instruction).inspect(|&site| self.probe.notify(Hook::Converge, &[site]));
                return self.clean(value);
            }
            SubGroupOp::Ballot | SubGroupOp::Shuffle => op,
            SubGroupOp::Reduce(_) => SubGroupOp::Reduce(Combiner::Or),
            SubGroupOp::Clustered(_) => SubGroupOp::Clustered(Combiner::Or),
            SubGroupOp::InclusiveScan(_) => SubGroupOp::InclusiveScan(Combiner::Or),
            SubGroupOp::ExclusiveScan(_) => SubGroupOp::ExclusiveScan(Combiner::Or),
        };
        values[0] = self.get(args[0]).poison;
        if self.probe.is_clean(values[0]) {
            return self.clean(value);
        }
        Tracked { value, poison: self.probe.emit(Op::SubGroup(carrier), &values, poison_type(ty)) }
    }

    /// The library keeps within the image whatever the coordinates, so there is nothing to skip.
    pub fn texel(&mut self, instruction: Value, kind: ImageKind, access: TexelAccess) -> Tracked {
        let ValueData { ref op, ref args, ty, .. } = self.source.values[instruction];
        let values: Args = args.iter().map(|&arg| self.get(arg).value).collect();
        let position = if access == TexelAccess::Write { 1 } else { 2 };
        // A fourth coordinate means nothing, and only a colour's first component is part of every format.
        self.require_lanes(args[position], 3, Purpose::Address);
        if access == TexelAccess::Write {
            self.require_lanes(args[2], 1, Purpose::Output);
        }
        if let (TexelAccess::Block, Some(&bits)) = (access, args.get(3)) {
            self.require(bits, Purpose::Output);
        }
        let sampler = if access == TexelAccess::Sample { values[1] } else { self.probe.int(Type::I32, 0) };
        let texel = Texel { kind, access, is_float: self.probe.ty(values[position]).scalar.is_float() };
        let (operands, colour) =
            ([values[0], sampler, values[position]], (access == TexelAccess::Write).then(|| values[2]));
        let probes = self.probe.plan.probes;
        // A block counts in bytes, and may leave the image.
        let is_checked = access != TexelAccess::Block && (probes.bounds || probes.accesses || probes.unwritten);
        let is_unwritten = is_checked.then(|| self.probe.announce_texel(texel, operands, colour));
        let value = self.probe.emit(op.clone(), &values, ty);
        let Some(is_unwritten) = is_unwritten.filter(|_| probes.unwritten && ty != Type::VOID) else {
            return self.clean(value);
        };
        let [ones, zeros] = [u64::MAX, 0].map(|bits| self.probe.constant(poison_type(ty), bits));
        let is_unwritten = self.probe.any_set(is_unwritten);
        Tracked { value, poison: self.probe.select(is_unwritten, ones, zeros) }
    }

    pub fn serve(&mut self, args: &[Value]) -> Tracked {
        let [request, first, second] = std::array::from_fn(|index| self.require(args[index], Purpose::Address));
        let site = self.probe.site(SiteKind::Use { purpose: Purpose::Address, suspect: None });
        let answer = self.probe.ask(Hook::Serve, &[site, request, first, second, self.probe.frame], Type::I64);
        self.clean(answer)
    }

    pub fn print(&mut self, args: &[Value]) -> Tracked {
        let site = self.probe.site(SiteKind::Use { purpose: Purpose::Printed, suspect: None });
        let [format, packed, bytes] = std::array::from_fn(|index| self.get(args[index]).value);
        let status = self.probe.ask(Hook::Print, &[site, format, packed, bytes, self.probe.frame], Type::I32);
        self.clean(status)
    }
}
