//! Accesses whose lanes are far apart.
//!
//! A gather moves one element for each lane. Where each lane has several in a row, it is cheaper to move those together
//! and transpose them in registers: two as one wider element, and more with a plain vector access for each lane.

use ferrocl_ir::{Args, BinaryOp, CastOp, Op, Scalar, Type, Value};

use super::transpose::{concatenate, slice};
use super::widen::Widener;

/// The sizes of a lane's plain accesses, largest first.
const PLAIN_BYTES: [u32; 2] = [32, 16];

/// Each lane's address is `base + scale * index`.
#[derive(Clone, Copy)]
pub struct Scattered {
    pub base: Value,
    pub indices: Value,
    pub scale: u8,
}

/// A run of a work-item's components that are moved together.
#[derive(Clone, Copy, PartialEq)]
pub enum Piece {
    Element,
    /// Two 32-bit components.
    Pair,
    Plain(u16),
}

impl Piece {
    fn components(self) -> u16 {
        match self {
            Self::Element => 1,
            Self::Pair => 2,
            Self::Plain(components) => components,
        }
    }

    /// The pieces that cover the components which have a bit in `used`, each with its first component.
    pub fn cover(ty: Type, used: u64) -> Vec<(u16, Self)> {
        let (mut pieces, mut first) = (Vec::new(), 0);
        while first < ty.lanes {
            let ahead = used.unbounded_shr(first.into());
            let used_of = |count: u16| (first + count <= ty.lanes).then(|| (ahead << (64 - count)).count_ones());
            let counts = PLAIN_BYTES.map(|bytes| (bytes / ty.scalar.bytes()) as u16);
            let piece = match counts.into_iter().find(|&count| used_of(count).is_some_and(|it| 2 * it > count.into())) {
                Some(count) if !ty.scalar.is_pointer() => Self::Plain(count),
                _ if ty.scalar.bits() == 32 && used_of(2) == Some(2) => Self::Pair,
                _ => Self::Element,
            };
            pieces.extend((piece != Self::Element || ahead & 1 == 1).then_some((first, piece)));
            first += piece.components();
        }
        pieces
    }
}

impl Widener<'_> {
    /// The components of what each lane loads. Those without a bit in `used` are undefined.
    pub fn gather(&mut self, addresses: Scattered, ty: Type, used: u64) -> Vec<Value> {
        let component = ty.with_lanes(self.width);
        let mut components = vec![self.builder.function.undef(component); ty.lanes.into()];
        let mut pointers = None;
        for (first, piece) in self.pieces(ty, used) {
            let offset = i64::from(first) * i64::from(ty.scalar.bytes());
            let all = match piece {
                Piece::Element => self.gather_elements(addresses, offset, component),
                Piece::Pair => {
                    let pairs = self.gather_elements(addresses, offset, component.with_scalar(Scalar::I64));
                    self.builder.bitcast(pairs, ty.with_lanes(2 * self.width))
                }
                Piece::Plain(count) => {
                    let pointers = pointers.get_or_insert_with(|| self.lane_pointers(addresses, ty));
                    let load = |&pointer: &Value| {
                        let place = self.builder.offset(pointer, offset);
                        self.builder.load(ty.with_lanes(count), place)
                    };
                    let lanes: Args = pointers.iter().map(load).collect();
                    concatenate(&mut self.builder, &lanes)
                }
            };
            let loaded = self.part(all, piece.components());
            components[first.into()..][..loaded.len()].copy_from_slice(&loaded);
        }
        components
    }

    pub fn scatter(&mut self, addresses: Scattered, components: &[Value]) {
        let ty = self.builder.ty(components[0]).with_lanes(components.len() as u16);
        let mut pointers = None;
        for (first, piece) in self.pieces(ty, u64::MAX) {
            let offset = i64::from(first) * i64::from(ty.scalar.bytes());
            let all = self.join(&components[first.into()..][..piece.components().into()]);
            match piece {
                Piece::Element => self.scatter_elements(addresses, offset, all),
                Piece::Pair => {
                    let pairs = self.builder.bitcast(all, Type::I64.with_lanes(self.width));
                    self.scatter_elements(addresses, offset, pairs);
                }
                Piece::Plain(count) => {
                    let pointers = pointers.get_or_insert_with(|| self.lane_pointers(addresses, ty));
                    for (&pointer, lane) in pointers.iter().zip(0..) {
                        let (place, own) =
                            (self.builder.offset(pointer, offset), slice(&mut self.builder, all, lane * count, count));
                        self.builder.store(place, own);
                    }
                }
            }
        }
    }

    /// Lanes are put together by halves, so the three of a kernel's own vector go element by element.
    fn pieces(&self, ty: Type, used: u64) -> Vec<(u16, Piece)> {
        match self.width.is_power_of_two() {
            true => Piece::cover(ty, used),
            false => (0..ty.lanes).map(|first| (first, Piece::Element)).collect(),
        }
    }

    fn gather_elements(&mut self, Scattered { base, indices, scale }: Scattered, offset: i64, ty: Type) -> Value {
        let base = self.builder.offset(base, offset);
        // Without AVX-512, taking the bytes out of the words costs more than loading them one by one.
        let takes_words = self.registers.has_gathers && (self.registers.bytes > 32 || !self.is_full());
        if ty.scalar == Scalar::I8 && takes_words && self.builder.ty(indices).scalar == Scalar::I32 {
            return self.gather_bytes(Scattered { base, indices, scale });
        }
        self.builder.emit(Op::Gather { scale }, &[base, indices, self.mask], ty)
    }

    /// No processor gathers bytes, but the aligned word around one is always in the same page.
    fn gather_bytes(&mut self, Scattered { base, indices, scale }: Scattered) -> Value {
        use BinaryOp::*;
        let builder = &mut self.builder;
        let address = builder.bitcast(base, Type::I64);
        let skew = builder.binary_with(And, address, 3);
        let back = builder.binary_with(Mul, skew, -1);
        let (aligned, skew) = (builder.ptr_add(base, back), builder.cast(CastOp::Truncate, skew, Scalar::I32));
        let (bytes, skew) = (builder.binary_with(Mul, indices, scale.into()), builder.splat(skew, self.width));
        let bytes = builder.binary(Add, bytes, skew);
        let word_indices = builder.binary_with(AShr, bytes, 2);
        let words = builder.emit(Op::Gather { scale: 4 }, &[aligned, word_indices, self.mask], builder.ty(indices));
        let bits = builder.binary_with(Shl, bytes, 3);
        let shifted = builder.binary(LShr, words, bits);
        builder.cast(CastOp::Truncate, shifted, Scalar::I8)
    }

    fn scatter_elements(&mut self, Scattered { base, indices, scale }: Scattered, offset: i64, elements: Value) {
        let base = self.builder.offset(base, offset);
        self.builder.emit(Op::Scatter { scale }, &[base, indices, elements, self.mask], Type::VOID);
    }

    /// Each lane's address as a scalar. That of an inactive lane is on the stack, with room for a `ty`.
    fn lane_pointers(&mut self, Scattered { base, indices, scale }: Scattered, ty: Type) -> Args {
        let (pointer, width) = (self.builder.ty(base), self.width);
        let op = if self.builder.ty(indices).scalar == Scalar::I32 { Op::Element { scale } } else { Op::PtrAdd };
        if self.is_full() {
            let indices = self.lanes_of(indices);
            return indices.into_iter().map(|index| self.builder.emit(op.clone(), &[base, index], pointer)).collect();
        }
        let stack = self.stack_memory(ty);
        let stack = self.builder.bitcast(stack, pointer);
        let [base, stack] = [base, stack].map(|scalar| self.builder.splat(scalar, width));
        let addresses = self.builder.emit(op, &[base, indices], pointer.with_lanes(width));
        let harmless = self.builder.select(self.mask, addresses, stack);
        self.lanes_of(harmless)
    }

    /// A lane is loaded from the stack in one step, where taking it from a register costs two or three.
    fn lanes_of(&mut self, vector: Value) -> Args {
        if *self.builder.function.op(vector) == Op::Build {
            return self.builder.function.args(vector).into();
        }
        let (ty, spilled) = (self.builder.ty(vector), self.spilled(vector));
        let load = |lane| {
            let place = self.builder.offset(spilled, i64::from(lane) * i64::from(ty.scalar.bytes()));
            self.builder.load(ty.lane(), place)
        };
        (0..ty.lanes).map(load).collect()
    }
}
