//! Loads, stores, atomic operations and copies: each is skipped unless it fits its object, and keeps the marks.

use std::mem::offset_of;

use ferrocl_ir::BinaryOp::{Add, Or, Sub};
use ferrocl_ir::{Args, AtomicOp, Block, CastOp, Edge, Function, Note, Op, Space, Type, Value};

use super::lookup::{Target, may_be_address};
use super::monitor::{Extent, Hook};
use super::site::{Access, Mode, Purpose, SiteKind};
use super::translate::{Tracked, Translator};

/// A structure's alignment is not known here. Most whose size is a multiple of this have at least as much.
const STRUCTURE_GRAIN: u32 = 4;

impl Translator<'_> {
    /// The object that a value of the source points into, if that is the same on every run.
    pub fn fixed_object(&self, origin: Value) -> Option<usize> {
        let plan = self.probe.plan;
        match *self.source.op(origin) {
            Op::SlotAddress(slot) => Some(self.body.slots[&slot]),
            Op::GlobalAddress(global) => Some(plan.global(global)),
            Op::Param if self.is_kernel => {
                let index = self.source.blocks[Function::ENTRY].params.iter().position(|&param| param == origin)?;
                Some(plan.parameters[index])
            }
            _ => None,
        }
    }

    /// The earliest pointer that one is known to be derived from, here or in a caller, as a word. An address does not
    /// name its object, and may have left it by the time that it is passed on.
    pub fn anchor(&mut self, pointer: Value) -> Value {
        let mut origin = self.origins.of(pointer);
        while let (Op::Cast(CastOp::Bitcast), &[operand]) = (self.source.op(origin), self.source.args(origin))
            && self.source.ty(operand).scalar.is_pointer()
        {
            origin = self.origins.of(operand);
        }
        self.anchors.get(&origin).copied().unwrap_or_else(|| {
            let copy = self.get(origin).value;
            self.probe.bitcast(copy, Type::I64)
        })
    }

    fn distance(&mut self, pointer: Value) -> Value {
        let origin = self.origins.of(pointer);
        if origin == pointer {
            return self.probe.word(0);
        }
        self.distances[pointer].unwrap_or_else(|| {
            let [pointer, origin] = [pointer, origin].map(|original| {
                let copy = self.get(original).value;
                self.probe.bitcast(copy, Type::I64)
            });
            self.probe.binary(Sub, pointer, origin)
        })
    }

    /// Notes the distance of a pointer that is `bytes` past another.
    pub fn extend_distance(&mut self, sum: Value, bytes: Value) {
        if self.origins.of(sum) != sum {
            let before = self.distance(self.source.args(sum)[0]);
            self.distances[sum] = Some(self.probe.binary(Add, before, bytes));
        }
    }

    /// Goes on where the access fits. Where it does not, it is reported, and `skip` is taken.
    fn guard(&mut self, pointer: Value, mut access: Access, grain: u32, skip: &Edge) -> Target {
        self.require(pointer, Purpose::Address);
        let space = self.source.ty(pointer).space().expect("an address is a pointer");
        let (origin, distance) = (self.origins.of(pointer), self.distance(pointer));
        let (fixed, is_argument) = (self.fixed_object(origin), *self.source.op(origin) == Op::Param);
        let (origin, anchor, probe) = (self.get(origin).value, self.anchor(pointer), &mut self.probe);
        // The processor's atomic instructions need their alignment, whether or not that is being checked.
        if !probe.plan.probes.bounds && !matches!(access.mode, Mode::Atomic { .. }) {
            access.alignment = 1;
        }
        probe.sites.count_access(access, fixed, space, 1 << (access.bytes | u64::from(grain)).trailing_zeros());
        let site = probe.site(SiteKind::Access(access));
        let object = match fixed {
            Some(object) => probe.word(object as u64),
            None => probe.object_of(site, [origin, anchor], distance, space),
        };
        // An argument may point into the middle of shared virtual memory.
        let is_at_start = fixed.is_some() && !(is_argument && may_be_address(space));
        let start = if is_at_start { probe.word(0) } else { probe.offset_of(origin, object) };
        let offset = probe.binary(Add, start, distance);
        let place = Target { site, object, fixed, offset, space };
        let (fits, inside, outside) = (probe.fits(place, access), probe.add_block(), probe.add_block());
        probe.branch(fits, inside, outside);
        probe.switch_to(outside);
        let verdict = probe.ask(Hook::Stray, &[site, object, offset], Type::I64);
        if is_at_start || !may_be_address(space) {
            probe.jump(skip.clone());
        } else {
            let is_let_through = probe.any_set(verdict);
            probe.branch(is_let_through, inside, skip.clone());
        }
        probe.switch_to(inside);
        self.check_members(pointer, access);
        place
    }

    /// Guards the load, store or atomic operation of a value.
    fn guard_value(&mut self, instruction: Value, mode: Mode, ty: Type, skip: &Edge) -> Target {
        let alignment = match self.notes.get(&instruction) {
            Some(&Note::Alignment(alignment)) => alignment,
            _ => ty.bytes().next_power_of_two(),
        };
        self.guard(
            self.source.args(instruction)[0],
            Access {
                mode,
                bytes: ty.bytes().into(),
                alignment,
                is_of_group: self.notes.get(&instruction) == Some(&Note::Moves),
            },
            alignment,
            skip,
        )
    }

    /// The block after an access that gives a value, and the edge on which a skipped one gives zero.
    fn skip_to_zero(&mut self, ty: Type) -> Edge {
        let zero = self.probe.constant(ty, 0);
        let zero = self.clean(zero);
        Edge { block: self.add_join([ty].into_iter()), args: self.flatten(&[zero]) }
    }

    fn deliver(&mut self, after: Block, result: Tracked) -> Tracked {
        let args = self.flatten(&[result]);
        self.probe.jump(Edge { block: after, args });
        self.probe.switch_to(after);
        self.joined(after, 0, 1)
    }

    pub fn load(&mut self, instruction: Value) -> Tracked {
        let (op, ty) = (self.source.op(instruction).clone(), self.source.ty(instruction));
        let skip = self.skip_to_zero(ty);
        let mode = if op.has_effect() { Mode::VolatileRead } else { Mode::Read };
        let place = self.guard_value(instruction, mode, ty, &skip);
        let probe = &mut self.probe;
        probe.announce_read(place, mode, ty, self.used_lanes[instruction]);
        let address = probe.address(place);
        let result = Tracked { value: probe.emit(op, &[address], ty), poison: probe.load_poison(place, ty) };
        self.deliver(skip.block, result)
    }

    /// The host sees what is stored in global memory, so that is a use. Gives the poison that is stored elsewhere.
    fn stored_poison(&mut self, pointer: Value, stored: Value) -> Value {
        let (space, pointer, poison) =
            (self.source.ty(pointer).space(), self.get(pointer).value, self.get(stored).poison);
        let probe = &mut self.probe;
        let ty = probe.ty(poison);
        let clean = probe.constant(ty, 0);
        let (used, kept) = match space {
            Some(Space::Global) => (poison, clean),
            Some(Space::Generic) if !probe.is_clean(poison) => {
                let [is_local, is_private] = [Space::Local, Space::Private].map(|it| probe.points_into(pointer, it));
                let is_elsewhere = probe.binary(Or, is_local, is_private);
                (probe.select(is_elsewhere, clean, poison), probe.select(is_elsewhere, poison, clean))
            }
            _ => (clean, poison),
        };
        probe.report_poison(used, Purpose::Output, self.suspects[stored]);
        kept
    }

    pub fn store(&mut self, instruction: Value) {
        let &[pointer, stored] = self.source.args(instruction) else { unreachable!("a store has two operands") };
        let Tracked { value, mut poison } = self.get(stored);
        if self.notes.get(&instruction) != Some(&Note::Moves) {
            poison = self.stored_poison(pointer, stored);
        }
        let after = self.probe.add_block();
        let place = self.guard_value(instruction, Mode::Write, self.source.ty(stored), &after.into());
        let probe = &mut self.probe;
        probe.announce(place, |probe| probe.stage(value));
        // Whoever sees the value on another thread must see its marks too.
        probe.store_poison(place, poison);
        let address = probe.address(place);
        probe.emit(self.source.op(instruction).clone(), &[address, value], Type::VOID);
        probe.jump(after);
        probe.switch_to(after);
    }

    pub fn atomic(&mut self, instruction: Value) -> Tracked {
        let source = self.source;
        let (op, ty) = (source.op(instruction).clone(), source.ty(instruction));
        let mut operands: Args =
            source.args(instruction)[1..].iter().map(|&arg| self.require(arg, Purpose::Atomic)).collect();
        let overwrites = matches!(op, Op::Atomic(AtomicOp::Exchange, _));
        let swaps = overwrites || op == Op::CompareExchange;
        let skip = self.skip_to_zero(ty);
        let place = self.guard_value(
            instruction,
            Mode::Atomic { swaps, is_heeded: self.used_lanes[instruction] != 0 },
            ty,
            &skip,
        );
        let probe = &mut self.probe;
        probe.announce(place, |probe| probe.word(0));
        let (mut poison, clean) = (probe.load_poison(place, ty), probe.constant(ty, 0));
        if !overwrites {
            probe.report_poison(std::mem::replace(&mut poison, clean), Purpose::Atomic, None);
        }
        probe.store_poison(place, clean);
        operands.insert(0, probe.address(place));
        let value = probe.emit(op, &operands, ty);
        self.deliver(skip.block, Tracked { value, poison })
    }

    /// A `Copy`, or without a source a `Zero`. The marks are copied too: a structure's padding is never written.
    pub fn transfer(&mut self, destination: Value, source: Option<Value>, bytes: u64) {
        if bytes == 0 {
            return;
        }
        let after = self.probe.add_block();
        let mut guard = |pointer, mode| {
            self.guard(
                pointer,
                Access { mode, bytes, alignment: 1, is_of_group: false },
                STRUCTURE_GRAIN,
                &after.into(),
            )
        };
        let (from, to) = (source.map(|source| guard(source, Mode::Read)), guard(destination, Mode::Write));
        let probe = &mut self.probe;
        let original = from.map(|from| {
            probe.announce(from, |probe| probe.word(0));
            probe.address(from)
        });
        probe.announce(to, |probe| original.unwrap_or_else(|| probe.word(0)));
        if probe.plan.probes.unwritten {
            // The null object counts as written, so its marks are all ones.
            let null = Target { object: probe.word(0), fixed: Some(0), space: Space::Global, ..to };
            let marks = [
                probe.marks(to, offset_of!(Extent, new_marks)),
                probe.marks(from.unwrap_or(null), offset_of!(Extent, marks)),
            ];
            probe.emit(Op::Copy { bytes }, &marks, Type::VOID);
        }
        let address = probe.address(to);
        match original {
            Some(original) => probe.emit(Op::Copy { bytes }, &[address, original], Type::VOID),
            None => probe.emit(Op::Zero { bytes }, &[address], Type::VOID),
        };
        probe.jump(after);
        probe.switch_to(after);
    }
}
