//! Widens loads and stores by the stride of their address: a plain access, a few accesses and shuffles, or a gather.
//! No inactive lane's address is touched, and no byte beyond what the active lanes span.

use ferrocl_ir::{Args, BinaryOp, CastOp, Edge, Op, Scalar, Type, UnaryOp, Value};

use super::gather::Scattered;
use super::shape::Shape;
use super::steps;
use super::widen::Widener;
use crate::analysis::split_offset;

/// Loads whose lanes are up to this many elements apart read the gaps too, and shuffle them away.
const MAX_SPACING: u16 = 4;

/// Whether lanes this many bytes apart need no gather or scatter.
pub fn is_shuffled(stride: i64, ty: Type, is_store: bool) -> bool {
    let is_dense = stride.unsigned_abs() == ty.bytes().into();
    is_dense || !is_store && spacing(stride, ty).is_some()
}

/// How many elements apart the lanes of a load are, if that is few.
fn spacing(stride: i64, ty: Type) -> Option<u16> {
    let (element, most) = (i64::from(ty.scalar.bytes()), MAX_SPACING.max(2 * ty.lanes - 1));
    u16::try_from(stride / element).ok().filter(|&spacing| stride % element == 0 && spacing <= most)
}

/// A pointer of the source, whose base is uniform.
struct Indexed {
    base: Value,
    index: Value,
    scale: u8,
    displacement: i64,
}

impl Widener<'_> {
    /// The components of what each lane loads. Those without a bit in `used` may be undefined.
    pub fn load(&mut self, pointer: Value, ty: Type, used: u64) -> Vec<Value> {
        match self.regular_addresses(pointer, |stride| is_shuffled(stride, ty, false)) {
            Some((firsts, stride)) if is_shuffled(stride, ty, false) => self.load_rows(&firsts, stride, ty),
            Some((firsts, stride)) => {
                let addresses = self.evenly_scattered(firsts[0], stride);
                self.gather(addresses, ty, used)
            }
            None => {
                let is_wanted = |stride| is_shuffled(stride, ty, false);
                let if_even = |this: &mut Self, firsts: &[Value], stride| this.load_rows(firsts, stride, ty);
                self.tested(pointer, is_wanted, if_even, |this, addresses| this.gather(addresses, ty, used))
            }
        }
    }

    pub fn store(&mut self, pointer: Value, value: Value) {
        let (components, ty) = (self.components(value), self.source.ty(value));
        if self.shapes[pointer] == Shape::Uniform {
            let place = self.scalar(pointer);
            return self.store_last(place, &components);
        }
        if self.is_constant_in_rows(pointer) {
            return self.store_last_of_rows(pointer, value, &components);
        }
        if let Some((firsts, stride)) = self.regular_addresses(pointer, |stride| is_shuffled(stride, ty, true)) {
            return self.store_rows(&firsts, stride, &components);
        }
        let if_even = |this: &mut Self, firsts: &[Value], stride| {
            this.store_rows(firsts, stride, &components);
            Vec::new()
        };
        let otherwise = |this: &mut Self, addresses| {
            this.scatter(addresses, &components);
            Vec::new()
        };
        self.tested(pointer, |stride| stride == ty.bytes().into(), if_even, otherwise);
    }

    /// Whether there is no hope that the lanes of a store are neighbours.
    pub fn is_always_scattered(&self, pointer: Value, ty: Type) -> bool {
        let stride = self.likely[pointer].or_else(|| self.stride_unless_wrapped(pointer));
        stride.is_none_or(|stride| stride != 0 && !is_shuffled(stride, ty, true))
    }

    /// Of the stores to one address, only that of the last active lane is left.
    pub fn store_last(&mut self, place: Value, components: &[Value]) {
        let active = self.builder.emit(Op::MaskBits, &[self.mask], Type::I64);
        let after_last = self.builder.unary(UnaryOp::Clz, active);
        let last = self.builder.binary_with(BinaryOp::Xor, after_last, 63);
        let components: Args = components.iter().map(|&component| self.in_lane(component, last)).collect();
        let value = self.builder.build(&components);
        self.builder.store(place, value);
    }

    pub fn load_strided(&mut self, first: Value, stride: i64, ty: Type) -> Vec<Value> {
        let (element, width) = (i64::from(ty.scalar.bytes()), self.width);
        match spacing(stride, ty) {
            Some(0) => {
                let spread = |lane| {
                    let place = self.builder.offset(first, element * i64::from(lane));
                    let component = self.builder.load(ty.lane(), place);
                    self.builder.splat(component, width)
                };
                (0..ty.lanes).map(spread).collect()
            }
            Some(spacing) if spacing == ty.lanes => {
                let mask = self.spread_mask(spacing, spacing);
                let all = self.builder.emit(Op::MaskedLoad, &[first, mask], ty.with_lanes(spacing * width));
                self.part(all, spacing)
            }
            Some(spacing) if spacing > ty.lanes => self.load_spaced(first, spacing, ty),
            // Neighbouring lanes' vectors overlap.
            Some(_) => (0..ty.lanes)
                .flat_map(|lane| {
                    let component = self.builder.offset(first, element * i64::from(lane));
                    self.load_strided(component, stride, ty.lane())
                })
                .collect(),
            None if stride == -i64::from(ty.bytes()) => {
                let backwards = self.backwards(first, stride, |this, lowest| this.load_strided(lowest, -stride, ty));
                backwards.into_iter().map(|component| self.reversed(component)).collect()
            }
            None => {
                let addresses = self.evenly_scattered(first, stride);
                self.gather(addresses, ty, u64::MAX)
            }
        }
    }

    /// Loads lanes that have gaps between them.
    fn load_spaced(&mut self, first: Value, spacing: u16, ty: Type) -> Vec<Value> {
        let (all, gap) = (spacing * self.width, spacing - ty.lanes);
        // The gap after the last lane may be unmapped, so the upper half is read from that much earlier.
        let (low, high, upper_shift) = if self.is_full() && self.width.is_multiple_of(2) {
            let half = ty.with_lanes(all / 2);
            let upper = self.builder.offset(first, i64::from(all / 2 - gap) * i64::from(ty.scalar.bytes()));
            (self.builder.load(half, first), self.builder.load(half, upper), gap)
        } else {
            let mask = self.spread_mask(spacing, ty.lanes);
            let whole = self.builder.emit(Op::MaskedLoad, &[first, mask], ty.with_lanes(all));
            (whole, whole, 0)
        };
        let component = |component| {
            let place = |lane| lane * spacing + component + if lane < self.width / 2 { 0 } else { upper_shift };
            self.builder.shuffle(low, high, &(0..self.width).map(place).collect::<Vec<_>>())
        };
        (0..ty.lanes).map(component).collect()
    }

    pub fn store_strided(&mut self, first: Value, stride: i64, components: &[Value]) {
        let (element, count) = (i64::from(self.builder.ty(components[0]).scalar.bytes()), components.len() as u16);
        if stride == element * i64::from(count) {
            let (all, mask) = (self.join(components), self.spread_mask(count, count));
            self.builder.emit(Op::MaskedStore, &[first, all, mask], Type::VOID);
        } else if stride == -element * i64::from(count) {
            let reversed = Vec::from_iter(components.iter().map(|&component| self.reversed(component)));
            self.backwards(first, stride, |this, lowest| this.store_strided(lowest, -stride, &reversed));
        } else {
            let addresses = self.evenly_scattered(first, stride);
            self.scatter(addresses, components);
        }
    }

    /// Makes an access from the last lane's address, with the lanes in reverse.
    fn backwards<T>(&mut self, first: Value, stride: i64, access: impl FnOnce(&mut Self, Value) -> T) -> T {
        let (lowest, mask) = (self.builder.offset(first, stride * i64::from(self.width - 1)), self.mask);
        self.mask = self.reversed(mask);
        let result = access(self, lowest);
        self.mask = mask;
        result
    }

    /// The mask with each lane repeated `used` times, then unset up to `spacing`.
    fn spread_mask(&mut self, spacing: u16, used: u16) -> Value {
        if spacing == 1 {
            return self.mask;
        }
        let (width, unset) = (self.width, self.builder.constant(self.builder.ty(self.mask), 0));
        let lanes = (0..spacing * width).map(|index| if index % spacing < used { index / spacing } else { width });
        self.builder.shuffle(self.mask, unset, &lanes.collect::<Vec<_>>())
    }

    fn reversed(&mut self, vector: Value) -> Value {
        self.builder.shuffle(vector, vector, &(0..self.width).rev().collect::<Vec<_>>())
    }

    fn evenly_scattered(&mut self, first: Value, stride: i64) -> Scattered {
        let is_near = i32::try_from(stride.saturating_mul(self.width.into())).is_ok();
        let indices = steps(&mut self.builder, if is_near { Scalar::I32 } else { Scalar::I64 }, stride, self.width);
        Scattered { base: first, indices, scale: 1 }
    }

    pub fn scattered(&mut self, pointer: Value) -> Scattered {
        let Some(Indexed { base, index, scale, displacement }) = self.indexed(pointer) else {
            let addresses = self.vector(pointer);
            return self.absolute(addresses);
        };
        let base = self.scalar(base);
        Scattered { base: self.builder.offset(base, displacement), indices: self.vector(index), scale }
    }

    fn indexed(&self, pointer: Value) -> Option<Indexed> {
        let (variable, displacement) = split_offset(self.source, pointer);
        let (base, index, scale) = match (self.source.op(variable), self.source.args(variable)) {
            (&Op::Element { scale }, &[base, index]) => (base, index, scale),
            (Op::PtrAdd, &[base, bytes]) => (base, bytes, 1),
            _ => return None,
        };
        (self.shapes[base] == Shape::Uniform).then_some(Indexed { base, index, scale, displacement })
    }

    fn absolute(&mut self, addresses: Value) -> Scattered {
        let null = self.builder.constant(self.builder.ty(addresses).lane(), 0);
        Scattered { base: null, indices: self.builder.cast(CastOp::Bitcast, addresses, Scalar::I64), scale: 1 }
    }

    /// Makes an access whose stride is not certain, with a test at run time if it is likely to be a wanted one.
    fn tested(
        &mut self,
        pointer: Value,
        is_wanted: impl Fn(i64) -> bool,
        if_even: impl FnOnce(&mut Self, &[Value], i64) -> Vec<Value>,
        otherwise: impl FnOnce(&mut Self, Scattered) -> Vec<Value>,
    ) -> Vec<Value> {
        if let Some(stride) = self.stride_unless_wrapped(pointer) {
            let mut is_even = self.builder.constant(Type::BOOL, 1);
            let first = self.first_lane(pointer, &mut is_even);
            let if_wrapped = |this: &mut Self| {
                let addresses = this.every_lane(pointer);
                let addresses = this.absolute(addresses);
                otherwise(this, addresses)
            };
            return self.either(is_even, |this| if_even(this, &[first], stride), if_wrapped);
        }
        let addresses @ Scattered { base, indices, scale } = self.scattered(pointer);
        let guess = self.likely[pointer].filter(|&stride| is_wanted(stride) && stride % i64::from(scale) == 0);
        let Some(stride) = guess else { return otherwise(self, addresses) };
        let ignores_inactive = stride != 0 && !self.is_full();
        let (is_even, starts) = match self.indexed(pointer) {
            Some(Indexed { index, .. }) => self.test_index(index, ignores_inactive),
            None => self.test_step(indices, stride, ignores_inactive),
        };
        let if_right = |this: &mut Self| {
            let (builder, ty) = (&mut this.builder, this.source.ty(pointer));
            let op = if builder.ty(indices).scalar == Scalar::I32 { Op::Element { scale } } else { Op::PtrAdd };
            let firsts: Args = starts.iter().map(|&start| builder.emit(op.clone(), &[base, start], ty)).collect();
            if_even(this, &firsts, stride)
        };
        self.either(is_even, if_right, |this| otherwise(this, addresses))
    }

    /// Builds both sides of a branch, and gives the results of the one that is taken.
    pub fn either(
        &mut self,
        condition: Value,
        if_true: impl FnOnce(&mut Self) -> Vec<Value>,
        if_false: impl FnOnce(&mut Self) -> Vec<Value>,
    ) -> Vec<Value> {
        let [first, second, after] = [(); 3].map(|()| self.builder.add_block());
        self.builder.branch(condition, first, second);
        self.builder.switch_to(first);
        let results = if_true(self);
        self.builder.jump(Edge::new(after, &results));
        self.builder.switch_to(second);
        let results = if_false(self);
        self.builder.jump(Edge::new(after, &results));
        self.builder.switch_to(after);
        let function = &mut *self.builder.function;
        results.iter().map(|&result| function.add_param(after, function.ty(result))).collect()
    }
}
