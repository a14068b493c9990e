//! The code that leads from a pointer to its object and offset, and from those to the bytes and their marks.

use std::mem::offset_of;
use std::ops::Range;

use ferrocl_ir::BinaryOp::{Add, And, LShr, Mul, Or, Rotl, Sub, UMax};
use ferrocl_ir::{Condition, Edge, Space, Type, Value};

use super::monitor::{Extent, FIRST_TAG, Hook, OFFSET_BITS};
use super::plan::Home;
use super::poison::poison_type;
use super::probe::Probe;
use super::site::{Access, Mode, SiteKind};

/// An access that has been found to fit its object.
#[derive(Clone, Copy)]
pub struct Target {
    pub site: Value,
    pub object: Value,
    /// The object's number, if the kernel's text settles it.
    pub fixed: Option<usize>,
    pub offset: Value,
    pub space: Space,
}

/// Pointers into the other spaces always name their objects.
pub fn may_be_address(space: Space) -> bool {
    !matches!(space, Space::Private | Space::Local)
}

impl Probe<'_> {
    fn extent(&mut self, object: Value, field: usize, ty: Type) -> Value {
        let row = self.binary_with(Mul, object, size_of::<Extent>() as i64);
        let row = self.builder.ptr_add(self.table, row);
        let field = self.offset(row, field as i64);
        self.load(ty, field)
    }

    fn size(&mut self, place: Target, mode: Mode) -> Value {
        match place.fixed.map(|object| &self.plan.objects[object].home) {
            Some(&(Home::Frame { bytes, .. } | Home::Local { bytes })) => self.word(bytes),
            _ if mode.writes() => self.extent(place.object, offset_of!(Extent, writable), Type::I64),
            _ => self.extent(place.object, offset_of!(Extent, readable), Type::I64),
        }
    }

    /// Rotating the offset turns a misaligned one into a huge one, so that one comparison does for both.
    pub fn fits(&mut self, place: Target, Access { mode, bytes, alignment, .. }: Access) -> Value {
        let (mut limit, shift) = (self.size(place, mode), i64::from(alignment.ilog2()));
        if let excess @ 1.. = bytes.saturating_sub(alignment.into()) as i64 {
            let at_least = self.binary_with(UMax, limit, excess);
            limit = self.binary_with(Sub, at_least, excess);
        }
        let (index, count) = (self.binary_with(Rotl, place.offset, -shift & 63), self.binary_with(LShr, limit, shift));
        self.compare(Condition::ULt, index, count)
    }

    pub fn address(&mut self, place: Target) -> Value {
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
    pub fn marks(&mut self, place: Target, field: usize) -> Value {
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

    pub fn load_poison(&mut self, place: Target, ty: Type) -> Value {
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

    pub fn store_poison(&mut self, place: Target, poison: Value) {
        if self.plan.probes.unwritten {
            let (marks, written) = (self.marks(place, offset_of!(Extent, new_marks)), self.not(poison));
            self.store(marks, written);
        }
    }

    /// Tells the monitor, if it wants to know. `stored` gives the address of what is written.
    pub fn announce(&mut self, place: Target, stored: impl FnOnce(&mut Self) -> Value) {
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
    pub fn announce_read(&mut self, place: Target, mode: Mode, ty: Type, used_lanes: u64) {
        if !self.plan.probes.accesses || used_lanes == 0 || used_lanes.count_ones() == ty.lanes.into() {
            return self.announce(place, |probe| probe.word(0));
        }
        let bytes = ty.scalar.bytes();
        let access = Access { mode, bytes: bytes.into(), alignment: bytes, is_of_group: false };
        self.sites.count_access(access, place.fixed, place.space, bytes);
        let site = self.site(SiteKind::Access(access));
        for lane in (0..ty.lanes).filter(|lane| used_lanes >> lane & 1 != 0) {
            let offset = self.binary_with(Add, place.offset, i64::from(lane) * i64::from(bytes));
            self.announce(Target { site, offset, ..place }, |probe| probe.word(0));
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
    /// null object, unless the monitor knows the pointer's `anchor` as an address.
    pub fn object_of(&mut self, site: Value, [pointer, anchor]: [Value; 2], distance: Value, space: Space) -> Value {
        let (first_private, count) = (self.plan.first_private, self.plan.objects.len());
        let numbers = match space {
            Space::Private => first_private..count,
            Space::Generic => 0..count,
            _ => 0..first_private,
        };
        let named = self.named_object(pointer);
        let exists = self.is_among(named, numbers);
        if !may_be_address(space) {
            let null = self.word(0);
            return self.select(exists, named, null);
        }
        let (unnamed, after) = (self.add_block(), self.add_block());
        self.branch(exists, Edge::new(after, &[named]), unnamed);
        self.switch_to(unnamed);
        let address = self.ptr_add(pointer, distance);
        let located = self.ask(Hook::Locate, &[site, anchor, address], Type::I64);
        self.jump(Edge::new(after, &[located]));
        self.switch_to(after);
        self.function.add_param(after, Type::I64)
    }

    /// How far into its object a pointer is.
    pub fn offset_of(&mut self, pointer: Value, object: Value) -> Value {
        let (bits, origin) =
            (self.bitcast(pointer, Type::I64), self.extent(object, offset_of!(Extent, origin), Type::I64));
        self.binary(Sub, bits, origin)
    }

    /// One pointer for a private object and another for the rest, where the access is through a generic pointer.
    fn by_privacy(&mut self, place: Target, pointer: impl Fn(&mut Self, Target) -> Value) -> Value {
        let [private, shared] = [Space::Private, Space::Global].map(|space| {
            let named = pointer(self, Target { space, ..place });
            self.bitcast(named, Type::pointer(Space::Generic))
        });
        let is_private = self.is_private(place.object);
        self.select(is_private, private, shared)
    }
}
