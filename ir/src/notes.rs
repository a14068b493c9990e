//! What the source says beyond what its instructions mean. Only a checked run reads it.

use serde::{Deserialize, Serialize};

use crate::{Block, Description, ImageKind, Slot, Span, Value};

/// They describe a function as its front end left it: no pass keeps them up to date.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Notes {
    pub instructions: Vec<(Value, Note)>,
    pub variables: Vec<(Slot, Box<str>)>,
    /// The header of each loop statement.
    pub loops: Vec<(Block, Span)>,
    pub description: Option<Box<Description>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Note {
    /// A load or store needs only this alignment, where others need that of their whole type.
    Alignment(u32),
    /// A load or store is part of an asynchronous copy, which moves bytes without looking at them.
    Moves,
    /// An `Extract` gives an asynchronous copy's event, from a vector that starts with its destination, source, count,
    /// stride and event.
    StartsCopy,
    /// A vector that nothing uses has the count and the address of the events that the next barrier waits for.
    AwaitsCopies,
    /// A conversion is meant to saturate.
    Saturates,
    /// A barrier promises to order only some memory.
    Fences(Fences),
    /// A call reads or writes an image. Its arguments are the image, a read's sampler, and the coordinates.
    Texel { kind: ImageKind, access: TexelAccess },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fences {
    pub local: bool,
    pub global: bool,
}

impl Fences {
    pub const ALL: Self = Self { local: true, global: true };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TexelAccess {
    Write,
    /// The source gave no sampler, so the call's own is a stand-in.
    Read,
    Sample,
    /// Bytes as they are stored, at any coordinates. Their number stands in for the sampler, and a write's bits come last.
    Block,
}
