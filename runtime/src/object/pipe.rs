//! Pipes. One is memory that begins with the `ring` of the library's `pipe/pipe.cl`, and only kernels use it.
#![allow(unsafe_code)]

use ferrocl_ir::Parameter;

use crate::config::MEMORY_ALIGNMENT;
use crate::error::{Error, ErrorCode, Result, ensure, error};
use crate::object::{Argument, Arguments, Device, Kernel, Memory};

/// The first fields of a `ring`.
#[repr(C)]
struct Header {
    packet_bytes: u32,
    capacity: u32,
    packets: u64,
}

/// The header and the two cursors, each in a cache line of its own. A word for each slot follows them.
const RING_BYTES: usize = 3 * 64;

#[derive(Clone)]
pub struct Pipe {
    pub memory: Memory,
    pub packet_size: u32,
    pub max_packets: u32,
}

impl Pipe {
    pub fn new(device: &Device, packet_size: u32, max_packets: u32) -> Result<Self> {
        let (size, count, largest) = (packet_size as usize, max_packets as usize, device.limits().pipe_max_packet_size);
        ensure!((1..=largest).contains(&size), InvalidPipeSize, "a packet has from 1 to {largest} bytes, not {size}");
        ensure!(count > 0, InvalidPipeSize, "a pipe must have room for at least one packet");
        let packets = (RING_BYTES + count * size_of::<u32>()).next_multiple_of(MEMORY_ALIGNMENT);
        let memory = Memory::new(device, packets + count * size)
            .map_err(|cause| Error::new(ErrorCode::MemObjectAllocationFailure, cause))?;
        let header = Header { packet_bytes: packet_size, capacity: max_packets, packets: packets as u64 };
        // SAFETY: the bytes are new and aligned, and no one else has their address.
        unsafe { memory.address().cast::<Header>().write(header) };
        // Kernels that no event orders may hand each other packets.
        memory.count_as_fine_grained(true);
        Ok(Self { memory, packet_size, max_packets })
    }
}

impl Arguments {
    pub fn set_pipe(&mut self, kernel: &Kernel, index: usize, pipe: &Pipe) -> Result<()> {
        let Parameter { name, type_name, qualifiers, .. } = kernel.parameter(index)?;
        let end =
            qualifiers.pipe.ok_or_else(|| error!(InvalidArgValue, "`{type_name} {name}` does not take a pipe"))?;
        let (needed, size) = (end.packet_bytes.unwrap_or(0), pipe.packet_size);
        ensure!(
            needed <= size.into(),
            InvalidArgValue,
            "`pipe {type_name} {name}` has packets of {needed} bytes, and the pipe has room for {size} in each"
        );
        self.replace(index, Argument::Buffer(pipe.memory.downgrade()));
        Ok(())
    }
}
