//! The places at which a rewritten kernel calls its monitor, and what the kernel does at each.

use ferrocl_ir::{Block, Fences, ImageKind, Space, Span, TexelAccess};
use rustc_hash::FxHashMap;

use super::calls::Origin;
use super::plan::{Object, Usage};

#[derive(Clone, Debug)]
pub struct Site {
    pub span: Span,
    pub kind: SiteKind,
    pub(super) origin: Origin,
}

#[derive(Clone, Debug)]
pub enum SiteKind {
    Access(Access),
    /// A value matters here. `suspect` names a variable that may reach it without having been set.
    Use {
        purpose: Purpose,
        suspect: Option<Box<str>>,
    },
    /// An access has left the array that it names, for another part of the same object.
    Member {
        access: Access,
        name: Box<str>,
        bytes: u64,
    },
    Division,
    Conversion {
        bits: u32,
        is_signed: bool,
    },
    Barrier(Fences),
    /// An asynchronous copy, or a wait for some.
    Copies,
    Texel(Texel),
    /// The end of one of the original function's blocks.
    Block(Block),
    Loop,
    /// Where each work-item starts.
    Start,
}

#[derive(Clone, Copy, Debug)]
pub struct Access {
    pub mode: Mode,
    pub bytes: u64,
    /// What the offset must be a multiple of.
    pub alignment: u32,
    /// It is part of an asynchronous copy, which the group makes as a whole.
    pub is_of_group: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Read,
    /// Atomic loads are these too.
    VolatileRead,
    Write,
    /// `swaps` tells an exchange, conditional or not. `is_heeded` says that the old value is used.
    Atomic {
        swaps: bool,
        is_heeded: bool,
    },
}

impl Mode {
    pub const fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Atomic { .. })
    }

    pub const fn is_atomic(self) -> bool {
        matches!(self, Self::VolatileRead | Self::Atomic { .. })
    }

    /// Whether a work-item can learn from it that another has finished with some memory.
    pub const fn acquires(self) -> bool {
        matches!(self, Self::VolatileRead | Self::Atomic { is_heeded: true, .. })
    }
}

/// Why a value has to be defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Condition,
    Address,
    /// It is written to a buffer or an image.
    Output,
    Atomic,
    Printed,
}

#[derive(Clone, Copy, Debug)]
pub struct Texel {
    pub kind: ImageKind,
    pub access: TexelAccess,
    pub is_float: bool,
}

/// The sites so far, and what they do to each object.
pub(super) struct Sites {
    pub list: Vec<Site>,
    pub largest_access: u64,
    by_object: Vec<Usage>,
    /// Accesses whose object is known only at run time.
    by_space: FxHashMap<Space, Usage>,
}

impl Sites {
    pub fn new(objects: usize) -> Self {
        Self {
            list: Vec::new(),
            largest_access: 0,
            by_object: vec![Usage::NONE; objects],
            by_space: FxHashMap::default(),
        }
    }

    pub fn count_access(&mut self, access: Access, object: Option<usize>, space: Space, grain: u32) {
        self.largest_access = self.largest_access.max(access.bytes);
        let usage = match object {
            Some(object) => &mut self.by_object[object],
            None => self.by_space.entry(space).or_insert(Usage::NONE),
        };
        *usage = usage.and(Usage { may_be_written: access.mode.writes(), grain });
    }

    /// What is done through pointers that may be into this space, and whose object is known only at run time.
    pub fn indirect_usage(&self, space: Space) -> Option<Usage> {
        let reaching = self.by_space.iter().filter(|(through, _)| through.includes(space));
        reaching.map(|(_, &usage)| usage).reduce(Usage::and)
    }

    pub fn add_usage_to(&self, objects: &mut [Object]) {
        for (object, &own) in objects.iter_mut().zip(&self.by_object) {
            let shared = self.indirect_usage(object.space).unwrap_or(Usage::NONE);
            if object.is_image {
                object.usage.may_be_written = !object.is_const;
                continue;
            }
            object.usage = own.and(Usage { may_be_written: shared.may_be_written && !object.is_const, ..shared });
        }
    }
}
