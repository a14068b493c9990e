//! What the runtime needs to know of a kernel before it is compiled.

use super::{Argument, little_endian};

/// What code for GPUs expects to run in lockstep.
const WARP_SIZE: u16 = 32;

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
    /// It divides integers, or takes a remainder.
    pub divides: bool,
    pub calls_host: bool,
    /// It uses queues on the device, their events or the kernels of blocks.
    pub enqueues: bool,
    /// It has atomic or volatile accesses, through which it may wait for others.
    pub synchronises: bool,
    /// Its result may depend on how the range is cut into work-groups.
    pub observes_groups: bool,
    /// It takes pointers to shared memory from other places than its arguments.
    pub follows_stored_pointers: bool,
    pub loads_volatile_local: bool,
    pub stores_volatile_local: bool,
    /// The device runs kernels in lockstep, and the module has been through [`crate::order_local_stores`].
    pub is_for_lockstep: bool,
    /// A bit for each of the first 64 parameters that is a `long` or an `ulong`.
    pub long_parameters: u64,
    /// The same for `int` and `uint`.
    pub int_parameters: u64,
}

impl Footprint {
    pub fn has_loops(&self) -> bool {
        self.loop_depth > 0
    }

    /// Whether it is worth looking for the [rows](crate::cuts) that it cuts a flat id into.
    pub fn may_cut_rows(&self) -> bool {
        self.divides && !(self.has_barriers || self.uses_sub_groups || self.synchronises || self.calls_host)
    }

    /// The position and the bits of each argument that is an `int`. A `long` counts as 0 unless it is 1, the usual
    /// stride: any other may be the distance between two buffers, which a constant is not taken to be.
    pub fn ints<'a>(&self, arguments: &'a [Argument]) -> impl Iterator<Item = (usize, u32)> + Clone + use<'a> {
        let Self { int_parameters, long_parameters, .. } = *self;
        let end = u64::BITS - (int_parameters | long_parameters).leading_zeros();
        arguments.iter().zip(0..end as usize).filter_map(move |(argument, position)| match argument {
            Argument::Bytes(bytes) if int_parameters >> position & 1 == 1 => {
                Some((position, little_endian(bytes) as u32))
            }
            Argument::Bytes(bytes) if long_parameters >> position & 1 == 1 => {
                Some((position, (little_endian(bytes) == 1).into()))
            }
            _ => None,
        })
    }

    /// Code for GPUs passes values through `volatile local` memory with no barrier, among work-items that run in
    /// lockstep. This is how many do, if the kernel may count on that and has no sub-groups that see to it.
    pub(crate) fn warp_size(&self, sub_group_size: u16) -> Option<u16> {
        let size =
            if self.is_for_lockstep { Some(sub_group_size) } else { self.loads_volatile_local.then_some(WARP_SIZE) };
        size.filter(|_| self.stores_volatile_local && !self.uses_sub_groups)
    }
}
