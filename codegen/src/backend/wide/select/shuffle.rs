//! Shuffles of one or two registers, each by the cheapest instructions that can do it.

use ferrocl_ir::{BinaryOp, Type, Value};
use regalloc2::VReg;

use super::Selector;
use crate::backend::legalise::{Pick, coarsen, interleaving, shuffled_bytes};
use crate::backend::wide::opcode::{Opcode, vector};
use crate::backend::wide::program::{Inst, Role, Source, VECTOR};

/// An index of `vpshufb` that gives zero.
const ZERO_BYTE: u8 = 0x80;

/// Whether every pick is the one that a rule gives for its position.
fn follows(picks: &[Pick], rule: impl Fn(usize) -> (usize, usize)) -> bool {
    picks.iter().enumerate().all(|(at, pick)| pick.is_none_or(|pick| pick == rule(at)))
}

/// An immediate with two bits for each of four picks.
fn selector(picks: &[Pick]) -> u8 {
    picks.iter().rfold(0, |bits, pick| bits << 2 | pick.map_or(0, |(_, lane)| lane as u8))
}

/// The shuffle of one chunk, if every chunk is shuffled within itself in that same way.
fn repeated_in_chunks(picks: &[Pick]) -> Option<[Pick; 16]> {
    let mut pattern = [None; 16];
    for (at, &pick) in picks.iter().enumerate() {
        let Some((side, byte)) = pick else { continue };
        if byte / 16 != at / 16 || *pattern[at % 16].get_or_insert((side, byte % 16)) != (side, byte % 16) {
            return None;
        }
    }
    Some(pattern)
}

impl Selector<'_> {
    pub fn shuffle(&mut self, lanes: &[u16], operands: [Value; 2], ty: Type) -> VReg {
        let picks = shuffled_bytes(self.function, lanes, operands[0]);
        if let Some((0, start)) = picks[0]
            && start + ty.bytes() as usize <= self.ty(operands[0]).bytes() as usize
            && follows(&picks, |at| (0, start + at))
            && let Some(mut address) = self.in_memory(operands[0], true)
        {
            address.displacement += start as i32;
            return self.load(address, ty);
        }
        let operands = operands.map(|x| self.register(x));
        self.shuffle_bytes(picks, operands)
    }

    pub fn shuffle_bytes(&mut self, mut picks: Vec<Pick>, mut operands: [VReg; 2]) -> VReg {
        let Some(&(first_side, _)) = picks.iter().flatten().next() else { return operands[0] };
        if first_side == 1 {
            operands.reverse();
            picks.iter_mut().flatten().for_each(|(side, _)| *side ^= 1);
        }
        let is_single = picks.iter().flatten().all(|&(side, _)| side == 0);
        let [x, y] = if is_single { [operands[0]; 2] } else { operands };
        let filled = (picks.iter().rposition(Option::is_some).unwrap_or(0) + 1).next_power_of_two().max(16);
        let reach = picks.iter().flatten().map(|&(_, byte)| byte + 1).fold(filled, usize::max).next_power_of_two();
        picks.resize(reach, None);
        let size = reach as u32;

        if let Some(start) = (0..reach).step_by(filled).find(|start| follows(&picks, |at| (0, start + at))) {
            return self.chunk_at(x, start as u32, filled as u32);
        }
        if reach > 16 && follows(&picks, |at| (usize::from(!is_single && at >= reach / 2), at % (reach / 2))) {
            return self.join(x, y, size);
        }
        if let Some(inst) = repeated_in_chunks(&picks).and_then(|pattern| within_chunks(&pattern, size, x, y)) {
            return self.define(VECTOR, Role::Reg, inst);
        }
        let (lane, lanes) = [4, 2].into_iter().find_map(|lane| Some((lane, coarsen(&picks, lane)?))).unzip();
        let (lane, lanes) = (lane.unwrap_or(1) as u32, lanes.as_deref().unwrap_or(&picks));
        let from_second = lanes.iter().rfold(0, |bits, pick| bits << 1 | u64::from(matches!(pick, Some((1, _)))));
        let stays =
            |chunk| picks.iter().enumerate().all(|(at, pick)| pick.is_none_or(|(_, byte)| byte / chunk == at / chunk));
        if stays(1) {
            return self.blend_by_constant(from_second, lane, size, y, x);
        }
        if is_single && stays(16) {
            return self.shuffle_by_chunks(&picks, [x, y]);
        }
        if self.avx512 && (lane > 1 || self.permutes_bytes) {
            return self.permute(lanes, lane, x, (!is_single).then_some(y));
        }
        if lane < 4 {
            let in_two_steps = if stays(16) { None } else { self.through_words(&picks, [x, y]) };
            return in_two_steps.unwrap_or_else(|| self.shuffle_by_chunks(&picks, [x, y]));
        }
        if let Some(halves) = coarsen(&picks, 16) {
            let nibble = |pick: Pick| pick.map_or(0, |(side, half)| (2 * side + half) as u8);
            let inst = Inst::new(vector::PERMUTE_HALVES, size).reads(Role::Vvvv, x).rm(Source::Anywhere(y));
            return self.define(VECTOR, Role::Reg, inst.byte(nibble(halves[1]) << 4 | nibble(halves[0])));
        }
        if is_single {
            let Some(quadwords) = coarsen(&picks, 8) else { return self.permute(lanes, lane, x, None) };
            return self.permute_quadwords(x, selector(&quadwords));
        }
        if let Some(result) = self.across_halves(&picks, x, y) {
            return result;
        }
        let [x, y] = [0, 1].map(|side| {
            let own = picks.iter().map(|pick| pick.filter(|pick| pick.0 == side)).collect();
            self.shuffle_bytes(own, [x, y])
        });
        self.blend_by_constant(from_second, lane, size, y, x)
    }

    pub fn permute_by(&mut self, indices: Value, table: &[Value]) -> VReg {
        let size = self.ty(indices).bytes();
        let &[x, y] = table else { return self.binary(vector::permute(4), size, indices, table[0]) };
        let (indices, inst) = (self.register(indices), self.pair(vector::permute_two(4), size, x, y));
        self.update(Role::Reg, indices, inst)
    }

    fn permute_quadwords(&mut self, x: VReg, selector: u8) -> VReg {
        self.define(VECTOR, Role::Reg, Inst::new(vector::PERMUTE_QUADWORDS, 32).rm(Source::Anywhere(x)).byte(selector))
    }

    /// A shuffle of 32 bytes that stays within chunks once its middle quarters are exchanged, as de-interleaving does.
    fn across_halves(&mut self, picks: &[Pick], x: VReg, y: VReg) -> Option<VReg> {
        const QUARTERS: [usize; 4] = [0, 2, 1, 3];
        let exchanged: Vec<Pick> = (0..picks.len()).map(|at| *picks.get(QUARTERS[at / 8] * 8 + at % 8)?).collect();
        let inst = within_chunks(&repeated_in_chunks(&exchanged).filter(|_| picks.len() == 32)?, 32, x, y)?;
        let shuffled = self.define(VECTOR, Role::Reg, inst);
        Some(self.permute_quadwords(shuffled, 0b11_01_10_00))
    }

    /// Makes up each 4-byte word within the chunk that has its bytes, and then moves the words, as narrowing does.
    fn through_words(&mut self, picks: &[Pick], operands: [VReg; 2]) -> Option<VReg> {
        let (mut within, mut across) = (vec![None; picks.len()], vec![None; picks.len()]);
        let mut next_word = [0, 16, 32, 48];
        for (word, moved) in picks.chunks(4).zip(across.chunks_mut(4)) {
            let Some(chunk) = word.iter().flatten().map(|&(_, byte)| byte / 16).next() else { continue };
            let start = next_word[chunk];
            if start / 16 != chunk || word.iter().flatten().any(|&(_, byte)| byte / 16 != chunk) {
                return None;
            }
            next_word[chunk] += 4;
            within[start..][..4].copy_from_slice(word);
            moved.iter_mut().zip(start..).for_each(|(pick, byte)| *pick = Some((0, byte)));
        }
        let words = self.shuffle_bytes(within, operands);
        Some(self.shuffle_bytes(across, [words; 2]))
    }

    /// By a vector of indices.
    fn permute(&mut self, lanes: &[Pick], lane: u32, x: VReg, y: Option<VReg>) -> VReg {
        let size = lanes.len() as u32 * lane;
        let index = |pick: &Pick| pick.map_or(0, |(side, position)| side * lanes.len() + position);
        let indices: Vec<u8> =
            lanes.iter().flat_map(|pick| index(pick).to_le_bytes().into_iter().take(lane as usize)).collect();
        let indices = self.vector_constant(&indices, size);
        match y {
            None => self.combine(vector::permute(lane), size, indices, x),
            Some(y) => {
                let inst = Inst::new(vector::permute_two(lane), size).reads(Role::Vvvv, x).rm(Source::Anywhere(y));
                self.update(Role::Reg, indices, inst)
            }
        }
    }

    /// Any shuffle. In each round, every chunk of the result fetches one chunk of an operand and takes what it needs.
    fn shuffle_by_chunks(&mut self, picks: &[Pick], operands: [VReg; 2]) -> VReg {
        let size = picks.len() as u32;
        let mut missing = picks.to_vec();
        let mut result = None;
        while let Some(&(side, _)) = missing.iter().flatten().next() {
            let mut fetch = vec![None; picks.len()];
            let mut indices = vec![ZERO_BYTE; picks.len()];
            for (chunk, missing) in missing.chunks_mut(16).enumerate() {
                let Some(&(_, byte)) = missing.iter().flatten().find(|pick| pick.0 == side) else { continue };
                for (at, pick) in missing.iter_mut().enumerate() {
                    fetch[16 * chunk + at] = Some((0, byte / 16 * 16 + at));
                    if let Some((_, taken)) = pick.take_if(|pick| pick.0 == side && pick.1 / 16 == byte / 16) {
                        indices[16 * chunk + at] = taken as u8 % 16;
                    }
                }
            }
            let fetched = self.shuffle_bytes(fetch, [operands[side]; 2]);
            let taken = self.combine_with(vector::SHUFFLE_BYTES, size, fetched, &indices);
            result = Some(result.map_or(taken, |old| self.combine(vector::binary(BinaryOp::Or, 4), size, old, taken)));
        }
        result.unwrap_or(operands[0])
    }
}

/// The one instruction without a vector of indices, if there is one, that shuffles each chunk by a pattern.
fn within_chunks(pattern: &[Pick; 16], size: u32, x: VReg, y: VReg) -> Option<Inst> {
    let pair = |opcode: Opcode, x, y| Inst::new(opcode, size).reads(Role::Vvvv, x).rm(Source::Anywhere(y));
    if let Some((lane, high)) = interleaving(pattern) {
        return Some(pair(vector::interleave(lane as u32, high), x, y));
    }
    let words = coarsen(pattern, 4)?;
    let takes_from = |words: &[Pick], side| words.iter().flatten().all(|pick| pick.0 == side);
    if takes_from(&words, 0) {
        return Some(Inst::new(vector::SHUFFLE_WORDS, size).rm(Source::Anywhere(x)).byte(selector(&words)));
    }
    (takes_from(&words[..2], 0) && takes_from(&words[2..], 1))
        .then(|| pair(vector::SHUFFLE_TWO, x, y).byte(selector(&words)))
}
