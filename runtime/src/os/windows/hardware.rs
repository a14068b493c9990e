//! The machine's cores, nodes and caches. A processor's number is its bit, after 64 for each group before its own.

use std::{ptr, slice};

use windows_sys::Win32::System::SystemInformation::{
    CacheInstruction, GROUP_AFFINITY, GetLogicalProcessorInformationEx, RelationAll, RelationCache, RelationNumaNode,
    RelationProcessorCore, SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX as Record,
};

pub(super) const GROUP_SIZE: usize = usize::BITS as usize;

#[derive(PartialEq)]
pub(in crate::os) enum Part {
    Core,
    Node,
    /// One that holds data.
    Cache {
        level: u8,
        bytes: usize,
    },
}

/// Each with its processors. There are none if the system does not tell.
pub(in crate::os) fn parts() -> Vec<(Part, Vec<usize>)> {
    let mut length = 0;
    // SAFETY: without a buffer, the call only says how long one must be.
    unsafe { GetLogicalProcessorInformationEx(RelationAll, ptr::null_mut(), &mut length) };
    // The last record may be shorter than its type.
    let mut buffer = vec![0u64; (length as usize + size_of::<Record>()).div_ceil(size_of::<u64>())];
    // SAFETY: the buffer has the length that is stated.
    if unsafe { GetLogicalProcessorInformationEx(RelationAll, buffer.as_mut_ptr().cast(), &mut length) } == 0 {
        return Vec::new();
    }
    let (mut parts, mut offset) = (Vec::new(), 0);
    while offset < length as usize {
        // SAFETY: the system has put a record here, and each is followed by the next.
        unsafe {
            let record = buffer.as_ptr().byte_add(offset).cast::<Record>();
            parts.extend(read(record));
            offset += (*record).Size as usize;
        }
    }
    parts
}

/// # Safety
///
/// The record is one that the system has written, with as many masks as it says.
unsafe fn read(record: *const Record) -> Option<(Part, Vec<usize>)> {
    // SAFETY: the relationship says which member of the union is there.
    unsafe {
        let details = &raw const (*record).Anonymous;
        let (part, masks, count) = match (*record).Relationship {
            kind if kind == RelationProcessorCore => {
                (Part::Core, &raw const (*details).Processor.GroupMask, (*details).Processor.GroupCount)
            }
            kind if kind == RelationNumaNode => {
                (Part::Node, &raw const (*details).NumaNode.Anonymous.GroupMasks, (*details).NumaNode.GroupCount)
            }
            kind if kind == RelationCache && (*details).Cache.Type != CacheInstruction => {
                let cache = &raw const (*details).Cache;
                let part = Part::Cache { level: (*cache).Level, bytes: (*cache).CacheSize as usize };
                (part, &raw const (*cache).Anonymous.GroupMasks, (*cache).GroupCount)
            }
            _ => return None,
        };
        // Windows 10 has one mask for a node or a cache, and leaves the count zero.
        let masks = slice::from_raw_parts(masks.cast::<GROUP_AFFINITY>(), count.max(1).into());
        Some((part, masks.iter().flat_map(|mask| members(mask.Group, mask.Mask)).collect()))
    }
}

pub(super) fn members(group: u16, mask: usize) -> impl Iterator<Item = usize> {
    (0..GROUP_SIZE).filter(move |bit| mask >> bit & 1 == 1).map(move |bit| usize::from(group) * GROUP_SIZE + bit)
}
