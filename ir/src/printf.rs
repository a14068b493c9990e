//! How the arguments of [`HostCall::Printf`](crate::HostCall::Printf) are packed.
//!
//! They are 64-bit words: for each argument a [`Header`], then one word for each lane. Since the arguments describe
//! themselves, a format that does not match them cannot make the runtime misread memory.

/// What a lane's word holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An integer, extended as its type's sign demands, or an address.
    Integer,
    /// The bits of a `double`.
    Float,
    /// The address of characters that end in a NUL.
    String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    pub kind: Kind,
    pub lanes: u8,
}

impl Header {
    pub fn to_word(self) -> u64 {
        (self.kind as u64) << 8 | u64::from(self.lanes)
    }

    pub fn from_word(word: u64) -> Option<Self> {
        let kind = *[Kind::Integer, Kind::Float, Kind::String].get((word >> 8) as usize)?;
        Some(Self { kind, lanes: word as u8 })
    }
}
