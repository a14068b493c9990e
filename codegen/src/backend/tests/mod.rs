//! Every back end, at every level that the host has, against the interpreter.
#![allow(unsafe_code)]

mod arithmetic;
mod lanes;
mod memory;
mod programs;

use ferrocl_ir::Headroom;
use ferrocl_ir::interpret::Sandbox;
use ferrocl_ir::{Builder, CastOp, Condition, Function, Module, Scalar, Space, Type, Value, eval, verify};

use super::{Backend, compile};
use crate::backend::CodeMemory;
use crate::target::{Cpu, CpuLevel};

const INTEGERS: [Scalar; 4] = [Scalar::I8, Scalar::I16, Scalar::I32, Scalar::I64];
const FLOATS: [Scalar; 3] = [Scalar::F16, Scalar::F32, Scalar::F64];
const POINTER: Type = Type::pointer(Space::Global);

fn scalars() -> impl Iterator<Item = Scalar> {
    INTEGERS.into_iter().chain(FLOATS)
}

fn targets() -> Vec<(Backend, Cpu)> {
    let [baseline, avx2, avx512] =
        [CpuLevel::Baseline, CpuLevel::Avx2, CpuLevel::Avx512].map(|level| Cpu::host().capped(level));
    let mut targets = vec![
        (Backend::SinglePass, baseline.without_simd()),
        (Backend::Vector, baseline),
        (Backend::SinglePass, avx2),
        (Backend::Vector, avx512),
        (Backend::Wide, avx2),
        (Backend::Wide, avx512.without_avx512_extras()),
        (Backend::Wide, avx512),
    ];
    targets.dedup();
    targets
}

/// A function, compiled and mapped.
struct Native(CodeMemory);

impl Native {
    fn new(function: &Function, (backend, cpu): (Backend, Cpu)) -> Self {
        let code = compile(function.clone(), backend, cpu, &Headroom::default());
        let code = code.unwrap_or_else(|error| panic!("{backend:?} on {cpu:?}: {error}\n{function}"));
        Self(CodeMemory::new([&code]).unwrap())
    }

    fn call(&self, args: [u64; 6]) -> u64 {
        // SAFETY: each test gives its function the arguments that it was written for.
        unsafe { self.0.call(args) }
    }
}

/// SplitMix64.
struct Random(u64);

impl Random {
    fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ mixed >> 31
    }

    fn below(&mut self, end: usize) -> usize {
        (self.bits() % end as u64) as usize
    }

    fn choose<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// A lane that is mostly at or beside a place where operations change their behaviour.
    fn lane(&mut self, scalar: Scalar) -> u64 {
        let nudge = self.choose(&[0, 0, 1, u64::MAX]);
        let exponent = self.choose(&[-149, -126, -25, -24, -14, -1, 0, 7, 8, 15, 16, 23, 24, 31, 32, 52, 63, 64]);
        let sign = self.choose(&[1.0, -1.0]);
        let float = |number: f64| eval::float_bits(scalar, sign * number).wrapping_add(nudge);
        let lane = match (self.below(5), scalar.is_float()) {
            (0, _) => self.bits(),
            (1, true) => float(self.choose(&[0.0, 65520.0, 1.0 + 2f64.powi(-11), f64::INFINITY, f64::NAN])),
            (2, true) => float(2f64.powi(exponent)),
            (3, true) => float(self.below(12) as f64 / 2.0),
            (_, true) => float(2f64.powi(exponent) * self.below(1 << 13) as f64 / 4096.0),
            (1, _) => nudge,
            (2, _) => (scalar.ones() / 2 + 1).wrapping_add(nudge),
            (3, _) => (1u64 << self.below(64) | 1 << self.below(64)).wrapping_add(nudge),
            _ => self.bits() >> self.below(64),
        };
        lane & scalar.ones()
    }
}

#[derive(Clone, Copy, Debug)]
enum Contents {
    Edges,
    /// Lanes that are all zero, all one or mixed.
    Flags,
    /// Lanes within this distance of zero.
    Near(u64),
    /// Written by the function. All NaNs count as equal.
    Output,
}

/// A function of one pointer, to memory that holds its inputs and outputs.
struct Case<'f> {
    builder: Builder<'f>,
    random: Random,
    regions: Vec<(usize, Type, Contents)>,
    bytes: usize,
}

impl Case<'_> {
    fn region(&mut self, ty: Type, contents: Contents) -> Value {
        let offset = self.bytes;
        self.regions.push((offset, ty, contents));
        // The odd gap shows a stray store, and leaves most accesses unaligned.
        self.bytes += ty.bytes() as usize + 3;
        self.builder.offset(self.builder.param(0), offset as i64)
    }

    fn load(&mut self, ty: Type, contents: Contents) -> Value {
        let address = self.region(ty, contents);
        self.builder.load(ty, address)
    }

    fn input(&mut self, ty: Type) -> Value {
        if ty.scalar != Scalar::Bool {
            return self.load(ty, Contents::Edges);
        }
        let compared = self.random.choose(&INTEGERS);
        let flags = self.load(ty.with_scalar(compared), Contents::Flags);
        self.builder.compare_with(Condition::Ne, flags, 0)
    }

    /// An input, a splat of one, a constant or a vector of constants.
    fn operand(&mut self, ty: Type, kind: usize) -> Value {
        let mut constant = |ty: Type| self.builder.constant(ty, self.random.lane(ty.scalar));
        match kind {
            0 => self.input(ty),
            1 => {
                let lane = self.input(ty.lane());
                self.builder.splat(lane, ty.lanes)
            }
            2 => constant(ty),
            _ => {
                let lanes: Vec<Value> = (0..ty.lanes).map(|_| constant(ty.lane())).collect();
                self.builder.build(&lanes)
            }
        }
    }

    fn any_operand(&mut self, ty: Type) -> Value {
        let kind = self.random.choose(&[0, 0, 0, 1, 2, 3]);
        self.operand(ty, kind)
    }

    fn output(&mut self, mut x: Value) {
        if self.builder.ty(x).scalar == Scalar::Bool {
            let extend = self.random.choose(&[CastOp::SignExtend, CastOp::ZeroExtend]);
            x = self.builder.cast(extend, x, self.random.choose(&INTEGERS));
        }
        let address = self.region(self.builder.ty(x), Contents::Output);
        self.builder.store(address, x);
    }
}

/// Builds a function, and checks on fresh inputs in each round that all targets leave memory as the interpreter does.
fn check(seed: u64, rounds: usize, build: impl FnOnce(&mut Case)) {
    let mut function = Function::declare("case", vec![POINTER], Type::VOID);
    let mut case = Case { builder: Builder::define(&mut function), random: Random(seed), regions: vec![], bytes: 0 };
    build(&mut case);
    case.builder.ret(None);
    let Case { mut random, regions, bytes, .. } = case;
    let mut module = Module::default();
    module.functions.push(function.clone());
    verify(&module).unwrap_or_else(|error| panic!("{error}\n{function}"));

    // The host may not be able to run these, but the allocation of their registers is checked.
    #[cfg(feature = "test-targets")]
    for (backend, cpu) in
        [(Backend::SinglePass, Cpu::AARCH64), (Backend::Vector, Cpu::AARCH64), (Backend::Wide, Cpu::X86_64_V4)]
    {
        compile(function.clone(), backend, cpu, &Headroom::default())
            .unwrap_or_else(|error| panic!("{error}\n{function}"));
    }
    let natives: Vec<_> = targets().into_iter().map(|target| (target, Native::new(&function, target))).collect();
    for _ in 0..rounds {
        let before = fill(&regions, bytes, &mut random);
        let mut sandbox = Sandbox::new(&module);
        let address = sandbox.allocate(&before);
        sandbox.call("case", &[address]);
        let expected = sandbox.bytes(address, bytes);
        unify_nans(&regions, expected);
        for (target, native) in &natives {
            let mut actual = before.clone();
            native.call([actual.as_mut_ptr().expose_provenance() as u64; 6]);
            unify_nans(&regions, &mut actual);
            if let Some(at) = (0..bytes).find(|&at| actual[at] != expected[at]) {
                let &(start, ty, _) = regions.iter().rfind(|region| region.0 <= at).unwrap();
                let [actual, expected] = [&actual[..], expected].map(|bytes| &bytes[start..][..ty.bytes() as usize]);
                panic!(
                    "{function}\n{target:?}: byte {at}, in the {ty} at {start}:\n{actual:02x?} is not\n{expected:02x?}"
                );
            }
        }
    }
}

fn fill(regions: &[(usize, Type, Contents)], bytes: usize, random: &mut Random) -> Vec<u8> {
    let mut memory = vec![0x5a; bytes];
    for &(start, ty, contents) in regions {
        let density = random.choose(&[0, 1, 8, 8, 15, 16]);
        for lane in memory[start..][..ty.bytes() as usize].chunks_mut(ty.scalar.bytes() as usize) {
            let bits = match contents {
                Contents::Edges | Contents::Output => random.lane(ty.scalar),
                Contents::Flags => (random.below(16) < density).into(),
                Contents::Near(distance) => (random.bits() % (2 * distance + 1)).wrapping_sub(distance),
            };
            lane.copy_from_slice(&bits.to_le_bytes()[..lane.len()]);
        }
    }
    memory
}

fn unify_nans(regions: &[(usize, Type, Contents)], memory: &mut [u8]) {
    for &(start, ty, _) in regions.iter().filter(|region| region.1.scalar.is_float()) {
        for lane in memory[start..][..ty.bytes() as usize].chunks_mut(ty.scalar.bytes() as usize) {
            let bits = lane.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
            if eval::float_value(ty.scalar, bits).is_nan() {
                lane.fill(0xff);
            }
        }
    }
}

/// Checks a family of operations on every listed scalar, from one lane to several registers.
fn check_types(scalars: impl IntoIterator<Item = Scalar>, build: impl Fn(&mut Case, Type)) {
    for scalar in scalars {
        let register = 64 / scalar.bytes().max(1) as u16;
        for lanes in [1, 2, 3, register / 4 + 3, register, register + 5] {
            let rounds = (128 / usize::from(lanes)).max(8);
            check(u64::from(lanes) << 8 | u64::from(scalar.bits()), rounds, |case| {
                build(case, Type::new(scalar, lanes))
            });
        }
    }
}
