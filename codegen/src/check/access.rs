//! Accesses to memory: from a pointer to its object and offset, past the object's bounds, to the bytes and their marks.

use std::mem::offset_of;
use std::ops::Range;

use ferrocl_ir::BinaryOp::{Add, And, LShr, Mul, Or, Rotl, Sub, UMax};
use ferrocl_ir::{Args, AtomicOp, Block, Condition, Edge, Function, Note, Op, Space, Type, Value};

use super::monitor::{Extent, FIRST_TAG, Hook, OFFSET_BITS};
use super::plan::Home;
use super::poison::poison_type;
use super::probe::Probe;
use super::site::{Access, Mode, Purpose, SiteKind};
use super::translate::{Tracked, Translator};

/// A structure's alignment is not known here. Most whose size is a multiple of this have at least as much.
const STRUCTURE_GRAIN: u32 = 4;

/// An access that has been found to fit its object.
#[derive(Clone, Copy)]
struct Place {
    site: Value,
    object: Value,
    /// The object's number, if the kernel's text settles it.
    fixed: Option<usize>,
    offset: Value,
    space: Space,
}

impl Probe<'_> {
    fn extent(&mut self, object: Value, field: usize, ty: Type) -> Value {
        let row = self.binary_with(Mul, object, size_of::<Extent>() as i64);
        let row = self.builder.ptr_add(self.table, row);
        let field = self.offset(row, field as i64);
        self.load(ty, field)
    }

    fn size(&mut self, place: Place, mode: Mode) -> Value {
        match place.fixed.map(|object| &self.plan.objects[object].home) {
            Some(&(Home::Frame { bytes, .. } | Home::Local { bytes })) => self.word(bytes),
            _ if mode.writes() => self.extent(place.object, offset_of!(Extent, writable), Type::I64),
            _ => self.extent(place.object, offset_of!(Extent, readable), Type::I64),
        }
    }

    /// Rotating the offset turns a misaligned one into a huge one, so that one comparison does for both.
    fn fits(&mut self, place: Place, Access { mode, bytes, alignment, .. }: Access) -> Value {
        let (mut limit, shift) = (self.size(place, mode), i64::from(alignment.ilog2()));
        if let excess @ 1.. = bytes.saturating_sub(alignment.into()) as i64 {
            let at_least = self.binary_with(UMax, limit, excess);
            limit = self.binary_with(Sub, at_least, excess);
        }
        let (index, count) = (self.binary_with(Rotl, place.offset, -shift & 63), self.binary_with(LShr, limit, shift));
        self.compare(Condition::ULt, index, count)
    }

    fn address(&mut self, place: Place) -> Value {
        let base = match place.fixed.map(|object| &self.plan.objects[object].home) {
            Some(&Home::Frame { offset, .. }) => self.in_frame(offset),
            _ if place.space == Space::Generic => return self.by_privacy(place, Self::address),
            _ if place.space == Space::Private => {
                let offset = self.extent(place.object, offset_of!(Extent, base), Type::I64);
                self.builder.ptr_add(self.frame, offset)
            }
            _ => self.extent(place.object, offset_of!(Extent, base), Type::pointer(place.space)),
        };
        self.ptr_add(base, place.offset)
    }

    /// `field` says whether the marks are to be read or written.
    fn marks(&mut self, place: Place, field: usize) -> Value {
        if place.space == Space::Generic {
            return self.by_privacy(place, |probe, place| probe.marks(place, field));
        }
        if place.space == Space::Private {
            let address = self.address(place);
            return self.builder.offset(address, self.plan.frame_bytes as i64);
        }
        let base = self.extent(place.object, field, Type::pointer(place.space));
        let mask = self.extent(place.object, offset_of!(Extent, marks_mask), Type::I64);
        let offset = self.binary(And, place.offset, mask);
        self.ptr_add(base, offset)
    }

    fn load_poison(&mut self, place: Place, ty: Type) -> Value {
        if !self.plan.probes.unwritten {
            return self.constant(poison_type(ty), 0);
        }
        let marks = self.marks(place, offset_of!(Extent, marks));
        let written = self.load(poison_type(ty), marks);
        let poison = self.not(written);
        let is_poisoned = self.any_set(poison);
        self.when(is_poisoned, |probe| probe.notify(Hook::ReadUnwritten, &[place.site, place.object, place.offset]));
        poison
    }

    fn store_poison(&mut self, place: Place, poison: Value) {
        if self.plan.probes.unwritten {
            let (marks, written) = (self.marks(place, offset_of!(Extent, new_marks)), self.not(poison));
            self.store(marks, written);
        }
    }

    /// Tells the monitor, if it wants to know. `stored` gives the address of what is written.
    fn announce(&mut self, place: Place, stored: impl FnOnce(&mut Self) -> Value) {
        if self.plan.probes.accesses && place.space != Space::Private {
            let flag = self.extent(place.object, offset_of!(Extent, is_watched), Type::I64);
            let is_watched = self.any_set(flag);
            self.when(is_watched, |probe| {
                let stored = stored(probe);
                probe.notify(Hook::Access, &[place.site, place.object, place.offset, stored]);
            });
        }
    }

    /// Tells the monitor of a read, as one of single lanes unless all are used.
    fn announce_read(&mut self, place: Place, mode: Mode, ty: Type, used_lanes: u64) {
        if !self.plan.probes.accesses || used_lanes == 0 || used_lanes.count_ones() == ty.lanes.into() {
            return self.announce(place, |probe| probe.word(0));
        }
        let bytes = ty.scalar.bytes();
        let access = Access { mode, bytes: bytes.into(), alignment: bytes, is_of_group: false };
        self.sites.count_access(access, place.fixed, place.space, bytes);
        let site = self.site(SiteKind::Access(access));
        for lane in (0..ty.lanes).filter(|lane| used_lanes >> lane & 1 != 0) {
            let offset = self.binary_with(Add, place.offset, i64::from(lane) * i64::from(bytes));
            self.announce(Place { site, offset, ..place }, |probe| probe.word(0));
        }
    }

    /// The number of the object that a pointer's tag names.
    fn named_object(&mut self, pointer: Value) -> Value {
        let bits = self.bitcast(pointer, Type::I64);
        let centred = self.binary_with(Add, bits, 1 << (OFFSET_BITS - 1));
        let tag = self.binary_with(LShr, centred, OFFSET_BITS.into());
        self.binary_with(Sub, tag, FIRST_TAG as i64)
    }

    fn is_among(&mut self, object: Value, numbers: Range<usize>) -> Value {
        let rank = self.binary_with(Sub, object, numbers.start as i64);
        self.compare_with(Condition::ULt, rank, numbers.len() as i64)
    }

    fn is_private(&mut self, object: Value) -> Value {
        self.is_among(object, self.plan.first_private..self.plan.objects.len())
    }

    pub fn points_into(&mut self, pointer: Value, space: Space) -> Value {
        let (object, plan) = (self.named_object(pointer), self.plan);
        if space == Space::Private {
            return self.is_private(object);
        }
        let (members, none) =
            ((0..plan.first_private).filter(|&it| plan.objects[it].space == space), self.constant(Type::BOOL, 0));
        members.fold(none, |so_far, member| {
            let is_member = self.compare_with(Condition::Eq, object, member as i64);
            self.binary(Or, so_far, is_member)
        })
    }

    /// The object of an access at some distance from a pointer. If the pointer names none of its space, that is the
    /// null object, unless the monitor knows the pointer as an address.
    fn object_of(&mut self, site: Value, pointer: Value, distance: Value, space: Space) -> Value {
        let (first_private, count) = (self.plan.first_private, self.plan.objects.len());
        let numbers = match space {
            Space::Private => first_private..count,
            Space::Generic => 0..count,
            _ => 0..first_private,
        };
        let named = self.named_object(pointer);
        let exists = self.is_among(named, numbers);
        if let Space::Private | Space::Local = space {
            let null = self.word(0);
            return self.select(exists, named, null);
        }
        let (unnamed, after) = (self.add_block(), self.add_block());
        self.branch(exists, Edge::new(after, &[named]), unnamed);
        self.switch_to(unnamed);
        let address = self.ptr_add(pointer, distance);
        let located = self.ask(Hook::Locate, &[site, pointer, address], Type::I64);
        self.jump(Edge::new(after, &[located]));
        self.switch_to(after);
        self.function.add_param(after, Type::I64)
    }

    /// How far into its object a pointer is.
    fn offset_of(&mut self, pointer: Value, object: Value) -> Value {
        let (bits, origin) =
            (self.bitcast(pointer, Type::I64), self.extent(object, offset_of!(Extent, origin), Type::I64));
        self.binary(Sub, bits, origin)
    }

    /// One pointer for a private object and another for the rest, where the access is through a generic pointer.
    fn by_privacy(&mut self, place: Place, pointer: impl Fn(&mut Self, Place) -> Value) -> Value {
        let [private, shared] = [Space::Private, Space::Global].map(|space| {
            let named = pointer(self, Place { space, ..place });
            self.bitcast(named, Type::pointer(Space::Generic))
        });
        let is_private = self.is_private(place.object);
        self.select(is_private, private, shared)
    }
}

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
    fn guard(&mut self, pointer: Value, mut access: Access, grain: u32, skip: &Edge) -> Place {
        self.require(pointer, Purpose::Address);
        let space = self.source.ty(pointer).space().expect("an address is a pointer");
        let (origin, distance) = (self.origins.of(pointer), self.distance(pointer));
        let (fixed, is_argument) = (self.fixed_object(origin), *self.source.op(origin) == Op::Param);
        let (origin, probe) = (self.get(origin).value, &mut self.probe);
        // The processor's atomic instructions need their alignment, whether or not that is being checked.
        if !probe.plan.probes.bounds && !matches!(access.mode, Mode::Atomic { .. }) {
            access.alignment = 1;
        }
        probe.sites.count_access(access, fixed, space, 1 << (access.bytes | u64::from(grain)).trailing_zeros());
        let site = probe.site(SiteKind::Access(access));
        let object = match fixed {
            Some(object) => probe.word(object as u64),
            None => probe.object_of(site, origin, distance, space),
        };
        // An argument may point into the middle of shared virtual memory.
        let is_at_start = fixed.is_some() && !(is_argument && matches!(space, Space::Global | Space::Constant));
        let start = if is_at_start { probe.word(0) } else { probe.offset_of(origin, object) };
        let offset = probe.binary(Add, start, distance);
        let place = Place { site, object, fixed, offset, space };
        let (fits, inside, outside) = (probe.fits(place, access), probe.add_block(), probe.add_block());
        probe.branch(fits, inside, outside);
        probe.switch_to(outside);
        probe.notify(Hook::Stray, &[site, object, offset]);
        probe.jump(skip.clone());
        probe.switch_to(inside);
        place
    }

    /// Guards the load, store or atomic operation of a value.
    fn guard_value(&mut self, instruction: Value, mode: Mode, ty: Type, skip: &Edge) -> Place {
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

    /// The host sees what is stored in a buffer, so that is a use. Elsewhere the poison is stored too.
    pub fn store(&mut self, instruction: Value) {
        let &[pointer, stored] = self.source.args(instruction) else { unreachable!("a store has two operands") };
        let is_output = self.source.ty(pointer).space() == Some(Space::Global)
            && self.notes.get(&instruction) != Some(&Note::Moves);
        let Tracked { value, poison } = if is_output {
            let value = self.require(stored, Purpose::Output);
            self.clean(value)
        } else {
            self.get(stored)
        };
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
        let overwrites = op == Op::Atomic(AtomicOp::Exchange);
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
            let null = Place { object: probe.word(0), fixed: Some(0), space: Space::Global, ..to };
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
