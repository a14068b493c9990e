//! What the runtime needs to know of a kernel before it is compiled.

use super::Argument;

/// The needs of a kernel or function, with those of all that it calls.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    /// The kernel's own `local` variables, without its arguments.
    pub local_bytes: u64,
    /// One work-item's variables, before any is kept in a register.
    pub private_bytes: u64,
    /// With every call expanded.
    pub instructions: u64,
    /// How deeply its loops nest, at most.
    pub loop_depth: u32,
    pub has_barriers: bool,
    pub uses_sub_groups: bool,
    pub asks_global_size: bool,
    pub calls_host: bool,
    /// It has atomic or volatile accesses, through which it may wait for others.
    pub synchronises: bool,
    /// Its result may depend on how the range is cut into work-groups.
    pub observes_groups: bool,
    pub loads_volatile_local: bool,
    pub stores_volatile_local: bool,
    /// A bit for each of the first 64 parameters that is a `long` or an `ulong`.
    pub long_parameters: u64,
    /// The same for `int` and `uint`.
    pub int_parameters: u64,
}

impl Footprint {
    pub fn has_loops(&self) -> bool {
        self.loop_depth > 0
    }

    /// The position and the bits of each argument that is an `int`.
    pub fn ints<'a>(&self, arguments: &'a [Argument]) -> impl Iterator<Item = (usize, u32)> + Clone + use<'a> {
        let positions = self.int_parameters;
        arguments.iter().enumerate().filter_map(move |(index, argument)| match argument {
            Argument::Bytes(bytes) if positions.unbounded_shr(index as u32) & 1 == 1 => {
                Some((index, u32::from_ne_bytes(*bytes.first_chunk()?)))
            }
            _ => None,
        })
    }

    /// Code for GPUs passes values through `volatile local` memory with no barrier, among work-items that run in
    /// lockstep.
    pub(crate) fn exchanges_in_warps(&self) -> bool {
        self.loads_volatile_local && self.stores_volatile_local && !self.uses_sub_groups
    }
}
