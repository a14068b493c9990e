//! Moves lanes between parts, with shuffles of at most two registers each.

use ferrocl_ir::{Op, Scalar, Type, Value};

use super::split::{Parts, Splitter};
use super::transposition::Transposition;
use super::{ANY_LANE, int_of_bits};

/// A part and one of its lanes, unless any contents will do.
type Pick = Option<(Value, u16)>;

impl Splitter<'_> {
    /// The listed lanes of two split vectors of type `from`.
    pub fn shuffle(&mut self, operands: &[Parts; 2], from: Type, lanes: &[u16]) -> Parts {
        let (part, _) = self.layout(from);
        let length = lanes.len() as u16;
        if part.bytes() == self.target.register_bytes
            && from.lanes.is_multiple_of(part.lanes)
            && let Some(transposition) = Transposition::of(lanes, part.lanes, 2 * usize::from(from.lanes))
        {
            let has_chunks = !self.target.mask_registers && part.bytes() == 32 && part.scalar.bits() >= 32;
            let steps = transposition.steps(part.lanes, has_chunks);
            let mut parts: Parts = operands.iter().flatten().copied().collect();
            for step in steps {
                let picks: Vec<Pick> = step.iter().map(|&lane| self.pick(&parts, lane)).collect();
                parts = picks.chunks(part.lanes.into()).map(|picks| self.arrange(picks, part)).collect();
            }
            return parts;
        }
        let pick = |&lane: &u16| self.pick(&operands[usize::from(lane / from.lanes)], lane % from.lanes);
        let picks: Vec<Pick> = lanes.iter().map(pick).collect();
        let lanes = self.layout(from.with_lanes(length)).0.lanes;
        let part = self.builder.ty(operands[0][0]).with_lanes(lanes);
        picks.chunks(lanes.into()).map(|picks| self.arrange(picks, part)).collect()
    }

    fn pick(&self, parts: &[Value], lane: u16) -> Pick {
        let lanes = self.builder.ty(parts[0]).lanes;
        let part = parts[usize::from(lane / lanes)];
        (*self.builder.function.op(part) != Op::Undef).then_some((part, lane % lanes))
    }

    /// One part from the picks for its first lanes.
    pub fn arrange(&mut self, picks: &[Pick], ty: Type) -> Value {
        let mut sources = Parts::new();
        for &(source, _) in picks.iter().flatten() {
            if !sources.contains(&source) {
                sources.push(source);
            }
        }
        let in_place = picks.iter().zip(0..).all(|(pick, at)| pick.is_none_or(|(_, lane)| lane == at));
        match *sources {
            [] => self.builder.function.undef(ty),
            [x] if in_place && self.builder.ty(x) == ty => x,
            _ if sources.iter().all(|&source| self.constant_lanes(source).is_some()) => {
                let bits = |(source, lane)| Some(self.constant_lanes(source)?[usize::from(lane)]);
                let lanes: Vec<u64> = picks.iter().map(|pick| pick.and_then(bits).unwrap_or(0)).collect();
                self.constant_part(lanes, ty)
            }
            [x] if *self.builder.function.op(x) == Op::Splat => self.splat(self.builder.function.args(x)[0], ty),
            [x, y] if let Some(zipped) = self.zip_by_chunks(picks, [x, y], ty) => zipped,
            [x] | [x, _] => {
                let offset = self.builder.ty(x).lanes;
                let index = |(source, lane)| if source == x { lane } else { offset + lane };
                let mut lanes: Vec<u16> = picks.iter().map(|pick| pick.map_or(ANY_LANE, index)).collect();
                lanes.resize(ty.lanes.into(), ANY_LANE);
                self.emit(Op::Shuffle(lanes.into()), &[x, sources[sources.len() - 1]], ty)
            }
            _ => {
                let mut blend = picks.to_vec();
                let (early, late) = sources.split_at(sources.len().div_ceil(2));
                for group in [early, late].into_iter().filter(|group| group.len() > 1) {
                    let own = |pick: &Pick| pick.filter(|(source, _)| group.contains(source));
                    let own: Vec<Pick> = picks.iter().map(own).collect();
                    let gathered = self.arrange(&own, ty);
                    for at in (0..own.len()).filter(|&at| own[at].is_some()) {
                        blend[at] = Some((gathered, at as u16));
                    }
                }
                self.arrange(&blend, ty)
            }
        }
    }

    /// Interleaves the low or the high halves of two registers of 32 bytes. AVX2 does that only within chunks of 16, and
    /// the two results share those steps.
    fn zip_by_chunks(&mut self, picks: &[Pick], [x, y]: [Value; 2], ty: Type) -> Option<Value> {
        let (lanes, half, quarter) = (ty.lanes, ty.lanes / 2, ty.lanes / 4);
        let (_, first) =
            picks[0].filter(|_| !self.target.mask_registers && ty.bytes() == 32 && picks.len() == lanes.into())?;
        let zips = picks.iter().zip(0..).all(|(&pick, at)| pick == Some(([x, y][usize::from(at % 2)], first + at / 2)));
        (zips && first.is_multiple_of(half) && [x, y].map(|part| self.builder.ty(part)) == [ty; 2]).then_some(())?;
        let within_chunks = [0, quarter].map(|start| {
            let lane = |at: u16| at % 2 * lanes + at / half * half + start + at % half / 2;
            self.emit(Op::Shuffle((0..lanes).map(lane).collect()), &[x, y], ty)
        });
        let chunks = (0..lanes).map(|at| at / half * lanes + first + at % half);
        Some(self.emit(Op::Shuffle(chunks.collect()), &within_chunks, ty))
    }

    /// Consecutive lanes of one part.
    pub fn run(&mut self, parts: &[Value], first: u16, lanes: u16) -> Value {
        let picks: Vec<Pick> = (first..first + lanes).map(|lane| self.pick(parts, lane)).collect();
        self.arrange(&picks, self.builder.ty(parts[0]).with_lanes(lanes))
    }

    /// Truncates the lanes of several parts toward a scalar, halving them for as long as two parts can become one.
    pub fn pack(&mut self, mut parts: Parts, to: Scalar) -> Parts {
        let least = if self.target.packs_bytes { to.bits() } else { to.bits().max(16) };
        loop {
            let wide = self.builder.ty(parts[0]);
            if parts.len() == 1 || !wide.is_vector() || wide.scalar.bits() <= least {
                return parts;
            }
            let narrow = Type::new(int_of_bits(wide.scalar.bits() / 2), wide.lanes * 2);
            let halves: Parts = parts.iter().map(|&part| self.bitcast(part, narrow)).collect();
            let low_halves = |pair: &[Value]| {
                let picks: Vec<Pick> = (0..wide.lanes * pair.len() as u16).map(|at| self.pick(pair, 2 * at)).collect();
                self.arrange(&picks, narrow)
            };
            parts = halves.chunks(2).map(low_halves).collect();
        }
    }

    /// The first `total` lanes again, in parts of another length.
    pub fn regroup(&mut self, mut parts: Parts, lanes: u16, total: u16) -> Parts {
        let mut ty = self.builder.ty(parts[0]);
        if lanes < ty.lanes {
            return (0..total).step_by(lanes.into()).map(|first| self.run(&parts, first, lanes)).collect();
        }
        while ty.lanes < lanes {
            let (half, doubled) = (ty.lanes, ty.with_lanes(ty.lanes * 2));
            let join = |pair: &[Value]| {
                let picks: Vec<Pick> = (0..half * pair.len() as u16).map(|lane| self.pick(pair, lane)).collect();
                self.arrange(&picks, doubled)
            };
            (parts, ty) = (parts.chunks(2).map(join).collect(), doubled);
        }
        parts
    }
}
