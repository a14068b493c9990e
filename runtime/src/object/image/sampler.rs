//! Samplers.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler {
    pub normalized_coordinates: bool,
    pub addressing: Addressing,
    pub filter: Filter,
}

/// The values are those of OpenCL C's `CLK_ADDRESS_` constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    None = 0,
    ClampToEdge = 2,
    Clamp = 4,
    Repeat = 6,
    MirroredRepeat = 8,
}

/// The values are those of OpenCL C's `CLK_FILTER_` constants.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Nearest = 0x10,
    Linear = 0x20,
}

impl Sampler {
    /// The sampler as a kernel would write it.
    pub(crate) fn bits(self) -> u32 {
        u32::from(self.normalized_coordinates) | self.addressing as u32 | self.filter as u32
    }
}
